#include "harness/toolchains/toolchain.h"

#include "harness/support/hash.h"
#include "harness/support/janitor.h"
#include "harness/support/locations.h"
#include "harness/support/text.h"
#include "harness/toolchains/cuda_toolkits.h"

namespace kassay {
namespace {

bool names_a_library(const std::string& path) { return contains(fs::path(path).filename().string(), ".so"); }

// The nvcc of the chosen NVRTC's toolkit, or else the usual one.
fs::path default_nvcc(const std::optional<std::string>& library, const ToolchainSetup& setup) {
  if (const auto own = library ? find_program(fs::path(*library).parent_path() / "../bin/nvcc") : std::nullopt) {
    return *own;
  }
  if (const auto usual = usual_nvcc(setup)) {
    return *usual;
  }
  throw std::runtime_error("nvcc was not found; put it on PATH, or give --compiler cuda=PATH");
}

}  // namespace

std::optional<std::string> ToolchainSetup::chosen(const std::string& toolchain) const {
  const auto found = compilers.find(toolchain);
  return found == compilers.end() ? std::nullopt : std::optional(found->second);
}

std::optional<std::string> ToolchainSetup::variable(const std::string& name) const {
  const auto found = environment.find(name);
  return found == environment.end() ? environment_value(name) : found->second;
}

fs::path ToolchainSetup::program(const std::string& name) const {
  if (const auto found = find_program(name, variable("PATH"))) {
    return *found;
  }
  throw std::runtime_error("no such compiler, or it cannot be run: " + name);
}

Environment ToolchainSetup::child_environment() const {
  Environment child = environment;
  child.try_emplace("LC_ALL", "C.UTF-8");
  child.try_emplace("TMPDIR", Janitor::instance().folder());
  return child;
}

CompilerIdentity ToolchainSetup::identity(const std::vector<fs::path>& files, const std::vector<std::string>& prefixes,
                                          const std::string& extra) const {
  Hasher hasher;
  hasher.add(KASSAY_VERSION).add(salt).add(extra);
  Dependencies installed = Dependencies::none();
  for (const auto& file : files) {
    hasher.add(installed.hashes[file] = contents.of(file));
  }
  Environment relevant = environment;
  for (const auto& variable : inherited_environment()) {
    if (std::ranges::any_of(prefixes, [&](const std::string& prefix) { return variable.first.starts_with(prefix); })) {
      relevant.insert(variable);
    }
  }
  return {hasher.add(dump_json(relevant)).digest(), installed};
}

std::pair<WorkerPool::Lease, Binary> Toolchain::compile_in_runtime(const CompileJob& /*job*/,
                                                                   const std::vector<std::string>& /*gpus*/) {
  throw std::logic_error("this toolchain has no runtime");
}

std::unique_ptr<Toolchain> make_toolchain(const KernelSpec& kernel, const ToolchainSetup& setup) {
  if (!kernel.is_native()) {
    return make_adapter_toolchain(kernel, setup);
  }
  if (kernel.descriptor->language == Language::kHostCpp) {
    return make_host_toolchain(setup);
  }
  const auto chosen = setup.chosen("cuda");
  const bool wants_nvrtc = !chosen || chosen == "nvrtc" || names_a_library(*chosen);
  if (!wants_nvrtc) {
    return make_nvcc_toolchain(chosen == "nvcc" ? default_nvcc({}, setup) : setup.program(*chosen), setup);
  }
  const auto library = chosen == "nvrtc" ? std::nullopt : chosen;
  // NVRTC compiles no host code.
  return kernel.launcher ? make_nvcc_toolchain(default_nvcc(library, setup), setup)
                         : make_nvrtc_toolchain(library.value_or(""), setup);
}

}  // namespace kassay
