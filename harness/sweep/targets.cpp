#include "harness/sweep/targets.h"

#include <fmt/format.h>

#include "harness/toolchains/gpu_limits.h"
#include "references/suggest.h"

namespace kassay {
namespace {

constexpr const char* kDefaultCudaArch = "sm_90a";

}  // namespace

Target target_for(const Toolchain& toolchain, const Invocation& invocation) {
  std::vector<std::string> names;
  for (const auto& [name, runs] : toolchain.targets()) {
    if (invocation.kernel.target.empty() || name == invocation.kernel.target) {
      return {name, runs};
    }
    names.push_back(name);
  }
  throw std::runtime_error(fmt::format("{} {}: {}", toolchain.info().toolchain, toolchain.info().version,
                                       unknown_name("target", invocation.kernel.target, names)));
}

std::string arch_for(const std::string& target, const std::string& chosen, const std::string& device_arch,
                     const KernelSpec& kernel) {
  if (target == "cuda") {
    for (const std::string& candidate : {chosen, device_arch, kernel.arch}) {
      if (candidate.starts_with("sm_")) {
        return candidate;
      }
    }
    return kDefaultCudaArch;
  }
  if (target == "rocm") {
    return chosen.starts_with("gfx") ? chosen : "gfx942";
  }
  return target == "cpu" || chosen.starts_with("sm_") || chosen.starts_with("gfx") ? "" : chosen;
}

std::optional<std::string> beyond_architecture(const Invocation& invocation, const std::string& arch) {
  if (!arch.starts_with("sm_")) {
    return std::nullopt;
  }
  const std::string& needed = invocation.suite->kernel.arch;
  const auto number = [](const std::string& name) { return std::strtol(name.c_str() + 3, nullptr, 10); };
  // sm_90a is that one chip; sm_80 is that or any later.
  if (!needed.empty() && needed != arch &&
      (!needed.starts_with("sm_") || needed.ends_with('a') || number(arch) < number(needed))) {
    return fmt::format("needs {}, and the target is {}", needed, arch);
  }
  const KernelRequest& kernel = invocation.kernel;
  double threads = 1;
  for (const auto extent : kernel.block) {
    threads *= static_cast<double>(extent);
  }
  if (threads > static_cast<double>(most_threads_in_block()) || (kernel.block.size() == 3 && kernel.block[2] > 64)) {
    return fmt::format("needs a block of {} threads, and {} allows {}, and 64 along z", to_text(kernel.block), arch,
                       most_threads_in_block());
  }
  for (std::size_t axis = 0; axis < kernel.grid.size(); ++axis) {
    if (kernel.grid[axis] > (axis == 0 ? 0x7fffffff : 0xffff)) {
      return fmt::format("needs a grid of {}, which is more than {} allows", to_text(kernel.grid), arch);
    }
  }
  if (const auto most = most_shared_bytes(arch).value_or(1 << 30); kernel.shared_bytes > most) {
    return fmt::format("needs {} bytes of shared memory, and {} has {}", kernel.shared_bytes, arch, most);
  }
  return std::nullopt;
}

}  // namespace kassay
