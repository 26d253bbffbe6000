#include <fmt/format.h>

#include "harness/cli/commands.h"
#include "harness/cli/sweep_arguments.h"
#include "harness/support/error.h"
#include "harness/support/interrupt.h"
#include "harness/sweep/session.h"
#include "reports/progress.h"
#include "reports/terminal.h"

namespace kassay {
namespace {

struct BundleArguments {
  std::vector<std::string> paths;
  SweepArguments sweep;
  ShardArgument shard;
};

int bundle_suites(const BundleArguments& arguments) {
  SweepOptions options = arguments.sweep.options();
  if (!options.settings.bundle.empty()) {
    throw UsageError("--bundle names a bundle to read; the one to write is --out");
  }
  std::vector<Variant> variants = arguments.sweep.variants(arguments.paths);
  const Shard shard = arguments.shard.apply(variants, options.settings);
  Progress progress(std::ssize(variants));
  options.on_result = [&](const VariantResult& result) { progress.add(result); };
  options.into_bundle = std::exchange(options.out, {});
  options.settings.compile_only = true;
  RunResults run = Session().sweep(variants, options);
  progress.finish();
  throw_if_interrupted();
  run.settings.label.clear();
  run.shard = shard;
  print_text(render_terminal(run, wants_colour()) + fmt::format("Bundle: {}\n", options.into_bundle.string()));
  return exit_status(run);
}

Action declare_bundle(CLI::App& command) {
  const auto arguments = std::make_shared<BundleArguments>();
  command.add_option("suites", arguments->paths, "Suite files, or folders of them")->required();
  arguments->sweep.declare(command);
  arguments->shard.declare(command);
  command.get_option("--out")->required()->description("The bundle to make, or to add to");
  return [arguments] { return bundle_suites(*arguments); };
}

const CommandRegistration kBundleCommand(3, "bundle", "Compile here, with no GPU, for `kassay run` on another machine",
                                         declare_bundle);

}  // namespace
}  // namespace kassay
