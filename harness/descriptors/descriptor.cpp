#include "harness/descriptors/descriptor.h"

#include <algorithm>
#include <set>

#include "harness/support/locations.h"

namespace kassay {
namespace {

ToolchainDescriptor describe_host() {
  return {.name = "host",
          .language = Language::kHostCpp,
          .starter = data_folder() / "starters/host",
          .refused_keys = {"call", "options", "target", "launcher", "grid", "block", "shared_bytes", "arch"},
          .precision = {{.flags = "^-(ffast-math|Ofast)$", .set = {{"math", "fast"}}}}};
}

ToolchainDescriptor describe_cuda() {
  return {
      .name = "cuda",
      .language = Language::kCudaCpp,
      .starter = data_folder() / "starters/cuda",
      .required_keys = {"grid", "block"},
      .refused_keys = {"call", "options", "target"},
      .precision = {{.source = R"(\b__fdividef\s*\()", .set = {{"shortcut", "short_division"}}},
                    {.flags = "^--?prec-div=false$", .set = {{"math", "approximate"}, {"shortcut", "short_division"}}},
                    {.flags = "^--?prec-sqrt=false$", .set = {{"math", "approximate"}}},
                    {.flags = "^--?ftz=true$", .set = {{"shortcut", "flush"}}},
                    {.flags = "^--?use_fast_math$", .set = {{"math", "fast"}}}}};
}

void allow_descriptor_keys(const Json& object, const std::set<std::string>& keys) {
  for (const auto& entry : object.items()) {
    if (!keys.contains(entry.key())) {
      throw std::runtime_error("unknown key '" + entry.key() + "'");
    }
  }
}

ToolchainDescriptor read_descriptor(const fs::path& file) {
  const Json json = Json::parse(read_file(file));
  allow_descriptor_keys(
      json, {"required_keys", "entry_is_wrapper", "compiles_per_shape", "plans_in_runtime", "precision", "repro"});
  ToolchainDescriptor descriptor = adapter_descriptor();
  descriptor.name = file.parent_path().filename();
  descriptor.package = "kassay.toolchains." + descriptor.name;
  descriptor.starter = file.parent_path() / "starter";
  descriptor.required_keys = json.value("required_keys", std::vector<std::string>());
  descriptor.plans_in_runtime = json.value("plans_in_runtime", false);
  descriptor.entry_is_wrapper = json.value("entry_is_wrapper", false);
  descriptor.compiles_per_shape = json.value("compiles_per_shape", false);
  for (const auto& rule : json.value("precision", Json::array())) {
    allow_descriptor_keys(rule, {"on_gpu", "fp8_operands", "archs", "flags", "source", "set"});
    descriptor.precision.push_back({.on_gpu = rule.value("on_gpu", false),
                                    .fp8_operands = rule.value("fp8_operands", false),
                                    .archs = rule.value("archs", std::vector<std::string>()),
                                    .flags = rule.value("flags", ""),
                                    .source = rule.value("source", ""),
                                    .set = rule.at("set")});
  }
  descriptor.repro = json.value("repro", Json::object());
  return descriptor;
}

std::vector<ToolchainDescriptor> read_descriptors() {
  std::vector<ToolchainDescriptor> descriptors{describe_host(), describe_cuda()};
  const fs::directory_iterator listing(python_folder() / "kassay/toolchains");
  for (const auto& folder : std::set<fs::path>(fs::begin(listing), fs::end(listing))) {
    const fs::path file = folder / "toolchain.json";
    try {
      if (fs::exists(file)) {
        descriptors.push_back(read_descriptor(file));
      }
    } catch (const std::exception& error) {
      throw std::runtime_error(file.string() + ": " + error.what());
    }
  }
  return descriptors;
}

}  // namespace

const std::vector<ToolchainDescriptor>& built_in_descriptors() {
  static const std::vector<ToolchainDescriptor> kDescriptors = read_descriptors();
  return kDescriptors;
}

std::vector<std::string> toolchain_names() {
  std::vector<std::string> names;
  std::ranges::transform(built_in_descriptors(), std::back_inserter(names), &ToolchainDescriptor::name);
  return names;
}

const ToolchainDescriptor* find_descriptor(const std::string& name) {
  const auto& descriptors = built_in_descriptors();
  const auto found = std::ranges::find(descriptors, name, &ToolchainDescriptor::name);
  return found == descriptors.end() ? nullptr : &*found;
}

const ToolchainDescriptor& host_descriptor() { return built_in_descriptors().front(); }

const ToolchainDescriptor& adapter_descriptor() {
  static const ToolchainDescriptor kDescriptor{.refused_keys = {"launcher"}};
  return kDescriptor;
}

}  // namespace kassay
