#pragma once

#include <functional>
#include <string>
#include <vector>

#include "harness/slurm/array.h"
#include "harness/sweep/options.h"

namespace kassay {

struct SlurmSettings {
  ArrayPolicy policy;                // One task is one shard.
  std::vector<std::string> options;  // For sbatch.
  // If there are any, an array with these options compiles everything into the shared cache first.
  std::vector<std::string> compile_options;
};

// As Session::sweep(), but each shard is a task that runs this program under `options.out`/slurm, which every node must
// see. `variants` must be all that `only` and the settings select from their suites. Shards that never finish make the
// result `incomplete`. On Ctrl-C it cancels the jobs, and returns what was finished with `interrupted` set.
RunResults sweep_on_slurm(const std::vector<Variant>& variants, const std::vector<std::string>& only,
                          const SweepOptions& options, const SlurmSettings& slurm,
                          const std::function<void(const std::string& line)>& say);

struct ShardFolders {
  std::vector<fs::path> folders;      // One for each task, finished or not.
  std::vector<std::string> failures;  // A line for each that never finished.
};

// The same for another command of this program that takes --shard, --resume and the options of `run`.
ShardFolders run_shards_on_slurm(const std::vector<std::string>& command, const SweepOptions& options,
                                 const SlurmSettings& slurm, const std::function<bool(const fs::path&)>& is_finished,
                                 const std::function<void(const std::string& line)>& say);

}  // namespace kassay
