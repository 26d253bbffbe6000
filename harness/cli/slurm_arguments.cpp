#include "harness/cli/slurm_arguments.h"

namespace kassay {

void declare_slurm_options(CLI::App& command, SlurmSettings& slurm) {
  const auto add = [&](const char* name, auto& value, const char* type, const char* help) {
    return command.add_option(name, value, help)->type_name(type)->group("Slurm")->allow_extra_args(false);
  };
  auto* shards = add("--shards", slurm.policy.tasks, "N", "Tasks in the job array")->check(CLI::Range(1, 100'000));
  add("--sbatch", slurm.options, "OPTION", "An option for sbatch, as in --sbatch=--gres=gpu:1")->needs(shards);
  add("--retries", slurm.policy.retries, "N", "For each lost task (default 2)")->check(CLI::Range(0, 100'000));
  add("--wait", slurm.policy.wait_seconds, "SECONDS", "Give an array up after this long (default a day)")
      ->check(CLI::PositiveNumber);
}

}  // namespace kassay
