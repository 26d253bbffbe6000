#include <fmt/format.h>
#include <re2/re2.h>

#include "harness/suite/sections.h"
#include "harness/support/text.h"
#include "references/suggest.h"

namespace kassay {
namespace {

void read_toolchain(const YamlNode& node, const Suite& suite, KernelSpec& kernel) {
  kernel.toolchain = node.text();
  if (const ToolchainDescriptor* built_in = find_descriptor(kernel.toolchain)) {
    kernel.descriptor = built_in;
    return;
  }
  if (kernel.toolchain.find_first_of("./") == std::string::npos) {
    node.place.fail(unknown_name("toolchain", kernel.toolchain, toolchain_names()) +
                    " (an adapter is named by its path)");
  }
  kernel.adapter = read_file_path(kernel.toolchain, node.place, suite.file);
  kernel.toolchain = kernel.adapter.stem();
}

std::string read_source(const YamlNode& node, const Suite& suite, const KernelSpec& kernel) {
  static const RE2 kModuleName(R"([A-Za-z_]\w*(\.[A-Za-z_]\w*)*)");
  const std::string& text = node.text();
  std::error_code ignored;
  const bool is_module = !kernel.is_native() && !text.ends_with(".py") && RE2::FullMatch(text, kModuleName) &&
                         !fs::is_regular_file(suite.file.parent_path() / text, ignored);
  return is_module ? text : read_file_path(text, node.place, suite.file).string();
}

void check_keys_apply(const YamlNode& node, const KernelSpec& kernel) {
  for (const auto& key : kernel.descriptor->refused_keys) {
    if (const YamlNode* found = node.find(key)) {
      found->place.fail(fmt::format("'{}' does not apply to the {} toolchain", key, kernel.toolchain));
    }
  }
  if (kernel.launcher || kernel.call) {
    return;
  }
  for (const auto& key : kernel.descriptor->required_keys) {
    if (node.find(key) == nullptr) {
      node.place.fail(fmt::format("kernel: '{}' is missing", key));
    }
  }
}

Setting read_settings_map(const YamlNode& parent, const char* key, const Suite& suite, Setting::Words words) {
  const YamlNode* node = parent.find(key);
  return node == nullptr || node->entries().empty() ? Setting() : Setting(*node, suite.axis_names(), words);
}

}  // namespace

KernelSpec read_kernel(const YamlNode& node, const Suite& suite) {
  node.allow_keys({"toolchain", "source", "entry", "call", "launcher", "include", "params", "options", "flags", "grid",
                   "block", "shared_bytes", "target", "arch", "unsupported_if"});
  KernelSpec kernel{.place = node.place};
  read_toolchain(node.at("toolchain"), suite, kernel);
  if (const YamlNode* call = node.find("call")) {
    kernel.call = read_user_function(*call, suite.file);
  }
  if (const YamlNode* launcher = node.find("launcher")) {
    kernel.launcher.emplace(*launcher);
  }
  kernel.source = kernel.call && node.find("source") == nullptr ? kernel.call->file.string()
                                                                : read_source(node.at("source"), suite, kernel);
  if (node.find("entry") != nullptr || (!kernel.call && !kernel.launcher)) {
    kernel.entry = Template(node.at("entry"));
  }
  kernel.params = read_settings_map(node, "params", suite,
                                    kernel.is_native() ? Setting::Words::kMistakes : Setting::Words::kLiterals);
  kernel.options = read_settings_map(node, "options", suite, Setting::Words::kLiterals);
  if (const YamlNode* params = node.find("params"); params != nullptr && kernel.is_native()) {
    for (const auto& macro : params->entries()) {
      check_identifier(macro.key, macro.place);
    }
  }
  if (const YamlNode* folders = node.find("include")) {
    for (const YamlNode* folder : folders->items()) {
      kernel.include.push_back(suite.file.parent_path() / folder->text());
    }
  }
  if (const YamlNode* flags = node.find("flags")) {
    for (const YamlNode* flag : flags->items()) {
      kernel.flags.emplace_back(*flag);
    }
  }
  kernel.grid = read_formula(node, "grid");
  kernel.block = read_formula(node, "block");
  kernel.shared_bytes = read_formula(node, "shared_bytes");
  if (const YamlNode* target = node.find("target")) {
    kernel.target.emplace(*target, suite.axis_names(), Setting::Words::kLiterals);
  }
  kernel.arch = node.find("arch") != nullptr ? node.at("arch").text() : "";
  check_keys_apply(node, kernel);
  return kernel;
}

}  // namespace kassay
