#pragma once

#include <memory>

#include "harness/sweep/options.h"

namespace kassay {

class SharedMemory;
class UserFunctions;

// Keeps compilers, workers, devices and test data from one sweep to the next, for as long as the files that they came
// from stay the same. It serves one call at a time, except for sweep_one().
class Session {
 public:
  Session();
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session();

  // Compiles, launches and checks. The results are in the variants' order. A fault of the environment becomes `error`
  // verdicts. On Ctrl-C it returns what was finished, with `interrupted` set.
  RunResults sweep(const std::vector<Variant>& variants, const SweepOptions& options);

  // Sweeps one variant on the caller's thread, and explains nothing. Calls with the same compilers count as one sweep:
  // threads may make them at once, files are taken to stay as they are, and the cache is not trimmed.
  // Each thread should keep its stage, since a GPU is slow to take a new one.
  RunResults sweep_one(const Variant& variant, const SweepOptions& options, SharedMemory& stage);

  // Replaces each variant whose `autotune_config` is `all` by one for each config. Call it before sharding.
  std::vector<Variant> expand_configs(std::vector<Variant> variants, const SweepOptions& options);

  // For calling a suite's functions between sweeps.
  std::shared_ptr<UserFunctions> functions(const SweepOptions& options);

  // Frees the GPUs for another process; a later sweep starts afresh. False if nothing was started since the last call.
  bool end_workers();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace kassay
