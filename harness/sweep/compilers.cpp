#include "harness/sweep/compilers.h"

#include <fmt/format.h>
#include <sched.h>

#include "harness/support/locations.h"
#include "references/suggest.h"

namespace kassay {
namespace {

// Shared memory for one block, where the architecture is known.
std::optional<std::int64_t> most_shared_bytes(const std::string& arch) {
  static const std::map<int, std::int64_t> kKibibytes{{70, 96}, {75, 64},  {80, 163},  {86, 99},   {87, 163},
                                                      {89, 99}, {90, 227}, {100, 227}, {103, 227}, {120, 99}};
  const auto found = kKibibytes.find(static_cast<int>(std::strtol(arch.c_str() + 3, nullptr, 10)));
  return found == kKibibytes.end() ? std::nullopt : std::optional(found->second * 1024);
}

}  // namespace

int job_count(const SweepOptions& options) {
  // The cores that this process may use, which under Slurm or in a container are fewer than the machine's.
  cpu_set_t allowed;
  return options.jobs > 0                                      ? options.jobs
         : sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed)
                                                               : reference_threads();
}

Compilers::Compilers(const SweepOptions& options, const RunSettings& settings)
    : cache_folder_(options.cache.empty() ? default_cache_folder() : options.cache),
      contents_(cache_folder_ / "contents-1"),
      cache_(cache_folder_ / "binaries", options.cache_bytes, contents_),
      setup_{settings, contents_, job_count(options), options.cache_salt} {}

Compilers::~Compilers() { cache_.trim(); }

Toolchain& Compilers::toolchain_for(const KernelSpec& kernel) {
  std::unique_lock lock(mutex_);
  Slot& slot =
      toolchains_[fmt::format("{} {} {}", kernel.toolchain, kernel.adapter.string(), kernel.launcher.has_value())];
  lock = std::unique_lock<std::mutex>();
  const std::lock_guard making(slot.mutex);
  if (!slot.toolchain && slot.failure.empty()) {
    try {
      slot.toolchain = make_toolchain(kernel, setup_);
    } catch (const std::exception& error) {
      slot.failure = error.what();
    }
  }
  if (!slot.toolchain) {
    throw std::runtime_error(slot.failure);
  }
  return *slot.toolchain;
}

std::pair<std::string, bool> Compilers::target_for(const Toolchain& toolchain, const Invocation& invocation) {
  std::vector<std::string> names;
  for (auto& target : toolchain.targets()) {
    if (invocation.kernel.target.empty() || target.first == invocation.kernel.target) {
      return target;
    }
    names.push_back(target.first);
  }
  throw std::runtime_error(fmt::format("{} {}: {}", toolchain.info().toolchain, toolchain.info().version,
                                       unknown_name("target", invocation.kernel.target, names)));
}

std::string Compilers::arch_for(const std::string& target, const Invocation& invocation,
                                const std::string& device_arch) const {
  const std::string& chosen = setup_.settings.arch;
  const std::string& needed = invocation.suite->kernel.arch;
  if (target == "cuda") {
    return chosen.starts_with("sm_")   ? chosen
           : !device_arch.empty()      ? device_arch
           : needed.starts_with("sm_") ? needed
                                       : kDefaultCudaArch;
  }
  if (target == "rocm") {
    return chosen.starts_with("gfx") ? chosen : "gfx942";
  }
  return target == "cpu" || chosen.starts_with("sm_") || chosen.starts_with("gfx") ? "" : chosen;
}

Binary Compilers::compile(Toolchain& toolchain, const CompileJob& job) {
  const std::string key = toolchain.cache_key(job);
  if (auto cached = cache_.find(key)) {
    return std::move(*cached);
  }
  compiles_ += job.purpose == Purpose::kCode ? 0 : 1;
  Binary binary = toolchain.compile(job);
  cache_.store(key, binary);
  return binary;
}

void Compilers::add_code(Toolchain& toolchain, const CompileJob& job, Binary& binary) {
  if (binary.code.empty() && !binary.failure && !toolchain.has_runtime()) {
    Binary generated = compile(toolchain, {job.invocation, job.target, job.arch, Purpose::kCode});
    for (const auto& name : generated.code) {
      binary.files[name] = std::move(generated.files[name]);
    }
    binary.code = generated.code;
  }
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
  if (threads > 1024 || (kernel.block.size() == 3 && kernel.block[2] > 64)) {
    return fmt::format("needs a block of {} threads, and {} allows 1024, and 64 along z", to_text(kernel.block), arch);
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
