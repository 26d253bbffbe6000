#pragma once

#include <atomic>

#include "harness/sweep/options.h"
#include "harness/toolchains/compile_cache.h"
#include "harness/toolchains/toolchain.h"

namespace kassay {

// The toolchains for one choice of --compiler and --env, each started when it is first needed, and the cache in front
// of them.
class Compilers {
 public:
  explicit Compilers(const SweepOptions& options);

  // Equal for options that the same compilers can serve.
  static std::string key_for(const SweepOptions& options);

  // Drops what an earlier sweep learnt of files, and the toolchains whose files have changed since.
  void begin_sweep(const SweepOptions& options);
  void end_sweep() { cache_.trim(); }

  // Throws std::runtime_error, every time, if the toolchain is missing or broken.
  Toolchain& toolchain_for(const KernelSpec& kernel);

  Binary compile(Toolchain& toolchain, const CompileJob& job);
  // Adds the generated code, where that takes a compile of its own.
  void add_code(Toolchain& toolchain, const CompileJob& job, Binary& binary);
  // Why this toolchain cannot compile even a trivial kernel for the job's target; empty if it can. It may lease a
  // worker, so the caller must hold none.
  std::string trouble_with(Toolchain& toolchain, const CompileJob& job, const std::vector<std::string>& gpus);

  // Of a binary's dependencies, those that are the user's.
  Dependencies sources_of(const Invocation& invocation, const CompilerInfo& compiler, const Binary& binary);

  [[nodiscard]] const ToolchainSetup& setup() const { return setup_; }
  [[nodiscard]] ContentHashes& contents() { return contents_; }
  [[nodiscard]] CompileCache& cache() { return cache_; }
  [[nodiscard]] std::int64_t compiles() const { return compiles_; }
  void count_compile() { ++compiles_; }

 private:
  struct Slot {
    std::mutex mutex;
    std::unique_ptr<Toolchain> toolchain;
    std::string failure;
  };

  struct Probe {
    std::mutex mutex;
    std::optional<std::string> trouble;
  };

  fs::path cache_folder_;
  ContentHashes contents_;
  CompileCache cache_;
  ToolchainSetup setup_;
  std::atomic<std::int64_t> compiles_{0};
  std::mutex mutex_;
  std::map<std::string, Slot> toolchains_;
  std::map<std::string, Probe> probes_;
};

// Whether a verdict from a compile is believed only if a trivial kernel compiles.
constexpr bool needs_probe(Verdict verdict) {
  return is_compile_failure(verdict) || verdict == Verdict::kUnsupported || verdict == Verdict::kTimeout;
}

}  // namespace kassay
