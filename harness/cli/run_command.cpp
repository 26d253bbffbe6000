#include "harness/cli/commands.h"
#include "harness/cli/conclusion.h"
#include "harness/cli/sweep_arguments.h"
#include "harness/sweep/session.h"
#include "reports/progress.h"

namespace kassay {
namespace {

struct RunArguments {
  std::vector<std::string> paths;
  SweepArguments sweep;
  ShardArgument shard;
  Conclusion conclusion;
  bool recompile = false;
};

int run_suites(RunArguments& arguments) {
  std::vector<Variant> variants = arguments.sweep.variants_or_bundle(arguments.paths);
  SweepOptions options = arguments.sweep.options();
  options.reuses_kernels = !arguments.recompile;
  arguments.conclusion.check();
  std::optional<Session> session(std::in_place);
  variants = session->expand_configs(std::move(variants), options);
  const Shard shard = arguments.shard.apply(variants, options.settings);

  Progress progress(std::ssize(variants));
  options.on_result = [&](const VariantResult& result) { progress.add(result); };
  RunResults run = session->sweep(variants, options);
  session.reset();
  progress.finish();
  variants = {};

  run.shard = shard;
  arguments.conclusion.finish(run, options.out, arguments.sweep.selection());
  print_conclusion(run, options.out);
  return exit_status(run);
}

Action declare_run(CLI::App& command) {
  const auto arguments = std::make_shared<RunArguments>();
  command.add_option("suites", arguments->paths, "Suite files, folders of them, or a bundle")->required();
  arguments->sweep.declare(command);
  command.add_flag("--recompile", arguments->recompile,
                   "Compile a DSL's kernels anew in its runtime, though an earlier run kept them");
  arguments->shard.declare(command);
  arguments->conclusion.declare(command);
  return [arguments] { return run_suites(*arguments); };
}

const CommandRegistration kRunCommand(1, "run", "Compile, launch and judge every variant", declare_run);

}  // namespace
}  // namespace kassay
