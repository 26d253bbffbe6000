#include <cstdio>

#include "harness/cli/commands.h"
#include "harness/cli/conclusion.h"
#include "harness/cli/sweep_arguments.h"
#include "harness/slurm/slurm_sweep.h"
#include "harness/support/text.h"

namespace kassay {
namespace {

struct SlurmArguments {
  std::vector<std::string> suites;
  SweepArguments sweep;
  SlurmSettings slurm;
  Conclusion conclusion;
};

int run_on_slurm(const SlurmArguments& arguments) {
  const SweepOptions options = arguments.sweep.options();
  const Selection selection = arguments.sweep.selection();
  const auto variants = arguments.sweep.variants(arguments.suites);
  arguments.conclusion.check();
  RunResults run = sweep_on_slurm(variants, selection.only, options, arguments.slurm,
                                  [](const std::string& line) { std::puts(printable(line).c_str()); });
  arguments.conclusion.finish(run, options.out, selection);
  print_conclusion(run, options.out);
  return exit_status(run);
}

Action declare_slurm(CLI::App& command) {
  const auto arguments = std::make_shared<SlurmArguments>();
  SlurmSettings& slurm = arguments->slurm;
  command.add_option("suites", arguments->suites, "Suites, or folders of them")->type_name("SUITE_OR_DIR")->required();
  const auto add = [&](const char* name, auto& value, const char* type, const char* help) {
    return command.add_option(name, value, help)->type_name(type)->group("Slurm")->allow_extra_args(false);
  };
  add("--shards", slurm.policy.tasks, "N", "Tasks in the job array")->required()->check(CLI::Range(1, 100'000));
  add("--sbatch", slurm.options, "OPTION", "An option for sbatch, as in --sbatch=--gres=gpu:1");
  add("--compile-sbatch", slurm.compile_options, "OPTION", "Compile first, in an array with this option");
  add("--retries", slurm.policy.retries, "N", "For each lost task (default 2)")->check(CLI::Range(0, 100'000));
  add("--wait", slurm.policy.wait_seconds, "SECONDS", "Give an array up after this long (default a day)")
      ->check(CLI::PositiveNumber);
  arguments->sweep.declare(command);
  arguments->conclusion.declare(command);
  return [arguments] { return run_on_slurm(*arguments); };
}

const CommandRegistration kSlurmCommand(55, "slurm", "Run suites as a Slurm job array, and merge the shards",
                                        declare_slurm);

}  // namespace
}  // namespace kassay
