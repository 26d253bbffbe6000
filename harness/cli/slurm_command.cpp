#include <cstdio>

#include "harness/cli/commands.h"
#include "harness/cli/conclusion.h"
#include "harness/cli/slurm_arguments.h"
#include "harness/cli/sweep_arguments.h"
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
  declare_slurm_options(command, slurm);
  command.get_option("--shards")->required();
  command.add_option("--compile-sbatch", slurm.compile_options, "Compile first, in an array with this option")
      ->type_name("OPTION")
      ->group("Slurm")
      ->allow_extra_args(false);
  arguments->sweep.declare(command);
  arguments->conclusion.declare(command);
  return [arguments] { return run_on_slurm(*arguments); };
}

const CommandRegistration kSlurmCommand(55, "slurm", "Run suites as a Slurm job array, and merge the shards",
                                        declare_slurm);

}  // namespace
}  // namespace kassay
