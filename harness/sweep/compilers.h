#pragma once

#include <atomic>

#include "harness/sweep/sweep.h"
#include "harness/toolchains/bundle.h"
#include "harness/toolchains/compile_cache.h"
#include "harness/toolchains/toolchain.h"

namespace kassay {

inline constexpr const char* kDefaultCudaArch = "sm_90a";

// Where a sweep's binaries come from: its toolchains, made when they are first needed, and the cache in front of them.
class Compilers {
 public:
  // `settings` must outlive it.
  Compilers(const SweepOptions& options, const RunSettings& settings);
  Compilers(const Compilers&) = delete;
  Compilers& operator=(const Compilers&) = delete;
  ~Compilers();

  // Throws std::runtime_error, every time, if the toolchain is missing or broken.
  Toolchain& toolchain_for(const KernelSpec& kernel);
  // The invocation's target, and whether this toolchain can run on it. Throws if it has no such target.
  static std::pair<std::string, bool> target_for(const Toolchain& toolchain, const Invocation& invocation);
  // --arch, if it is one of this target's; else `device_arch` or the target's default.
  [[nodiscard]] std::string arch_for(const std::string& target, const Invocation& invocation,
                                     const std::string& device_arch) const;

  Binary compile(Toolchain& toolchain, const CompileJob& job);
  // Adds the generated code, where that takes a compile of its own.
  void add_code(Toolchain& toolchain, const CompileJob& job, Binary& binary);

  [[nodiscard]] const ToolchainSetup& setup() const { return setup_; }
  [[nodiscard]] ContentHashes& contents() { return contents_; }
  [[nodiscard]] std::int64_t compiles() const { return compiles_; }
  void count_compile() { ++compiles_; }

 private:
  struct Slot {
    std::mutex mutex;
    std::unique_ptr<Toolchain> toolchain;
    std::string failure;
  };

  fs::path cache_folder_;
  ContentHashes contents_;
  CompileCache cache_;
  ToolchainSetup setup_;
  std::atomic<std::int64_t> compiles_{0};
  std::mutex mutex_;
  std::map<std::string, Slot> toolchains_;
};

int job_count(const SweepOptions& options);

// Why a CUDA architecture cannot launch this, if that is plain from the suite alone.
std::optional<std::string> beyond_architecture(const Invocation& invocation, const std::string& arch);

}  // namespace kassay
