#include <fmt/format.h>

#include "harness/cli/commands.h"
#include "harness/cli/hunt_arguments.h"
#include "harness/cli/slurm_arguments.h"
#include "harness/hunt/hunt.h"
#include "harness/hunt/program_source.h"
#include "harness/hunt/shards.h"
#include "harness/support/error.h"
#include "harness/support/text.h"
#include "reports/hunt_report.h"
#include "reports/terminal.h"

namespace kassay {
namespace {

struct HuntCommand {
  HuntArguments hunt;
  SweepArguments sweep;
  ShardArgument shard;
  SlurmSettings slurm{.policy = {.tasks = 0}};
  std::string write_folder;
};

int hunt_for_bugs(const HuntCommand& command) {
  command.sweep.check_compiler_names({});
  HuntOptions options = command.hunt.options(command.sweep.options());
  options.shard = command.shard.parsed();
  if (!command.write_folder.empty()) {
    if (options.programs == 0 && options.numbers.empty()) {
      throw UsageError("--write needs --programs or --number");
    }
    const std::int64_t count = write_programs(options, command.write_folder);
    print_text(fmt::format("Wrote {} to {}\n", counted(count, "suite"), printable(command.write_folder)));
    return kExitFine;
  }
  const HuntResults hunt = command.slurm.policy.tasks > 0 ? hunt_on_slurm(options, command.slurm) : run_hunt(options);
  print_text(report_hunt(hunt, options.sweep.out));
  return exit_status(hunt);
}

Action declare_hunt(CLI::App& command) {
  const auto arguments = std::make_shared<HuntCommand>();
  arguments->hunt.declare(command);
  command.add_option("--write", arguments->write_folder, "Write the programs here as suites, and run nothing")
      ->type_name("DIR");
  arguments->sweep.declare(command);
  arguments->shard.declare(command);
  declare_slurm_options(command, arguments->slurm);
  command.get_option("--shards")->excludes("--shard", "--number", "--write");
  command.get_option("--seed")->description("Chooses the programs");
  command.get_option("--number")->excludes("--shard");
  // A generated suite has one variant, and its inputs are fixed.
  for (const char* name :
       {"--only", "--set", "--explore", "--inputs", "--must-see", "--time", "--dump", "--dump-all"}) {
    command.remove_option(command.get_option(name));
  }
  return [arguments] { return hunt_for_bugs(*arguments); };
}

const CommandRegistration kHuntCommand(45, "hunt", "Generate kernels with known answers, and find compiler bugs",
                                       declare_hunt);

}  // namespace
}  // namespace kassay
