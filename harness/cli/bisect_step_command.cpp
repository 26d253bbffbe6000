#include <cstdio>
#include <memory>

#include "harness/bisect/step.h"
#include "harness/cli/build_arguments.h"
#include "harness/cli/commands.h"
#include "harness/cli/sweep_arguments.h"
#include "harness/git/repository.h"
#include "harness/support/text.h"
#include "harness/sweep/test_files.h"

namespace kassay {
namespace {

struct StepArguments {
  std::vector<std::string> suites;
  StepRequest request;
  BuildArguments build;
  SweepArguments sweep;
};

int run_step(const StepArguments& arguments) {
  StepRequest request = arguments.request;
  request.recipe = arguments.build.recipe();
  request.builder.cache_bytes = arguments.build.cache_bytes();
  if (request.recipe.repo.empty()) {
    request.recipe.repo = fs::current_path();
  }
  // As `git bisect start --no-checkout` leaves it.
  if (fs::exists(Repository(request.recipe.repo).git_folder() / "BISECT_HEAD")) {
    request.revision = "BISECT_HEAD";
  }
  // A test file may import what is being bisected.
  BuiltRevision built{.options = arguments.sweep.options()};
  if (std::ranges::any_of(arguments.suites, is_test_file)) {
    RevisionBuilder builder(request.recipe, built.options, request.builder);
    built = builder.prepare(builder.resolve(request.bad.empty() ? request.revision : request.bad));
  }
  const StepOutcome outcome =
      bisect_step(arguments.sweep.variants(arguments.suites, built.options), request, arguments.sweep.options());
  std::printf("%s\n", printable(outcome.reason).c_str());
  return outcome.status;
}

Action declare_bisect_step(CLI::App& command) {
  auto arguments = std::make_shared<StepArguments>();
  command.add_option("SUITE", arguments->suites, "Suite files, or folders of them")->required()->type_name("");
  command.add_option("--bad", arguments->request.bad, "A revision that has the fault, by hash or tag")
      ->type_name("REV")
      ->group("Searching");
  command.add_option("--signature", arguments->request.signature, "The fault's signature, as a run prints it")
      ->group("Searching");
  declare_race_rate(command, arguments->request.race_rate);
  arguments->build.declare(command);
  arguments->sweep.declare(command);
  command.footer("Exits 0 if all is fine, 1 on that fault, 125 on anything else, and 128, which stops git, on misuse.");
  return [arguments] { return run_step(*arguments); };
}

const CommandRegistration kBisectStepCommand(31, "bisect-step", "Judge the current commit, for `git bisect run`",
                                             declare_bisect_step);

}  // namespace
}  // namespace kassay
