#include "harness/cli/commands.h"
#include "harness/cli/conclusion.h"
#include "harness/hunt/hunt.h"
#include "harness/hunt/shards.h"
#include "harness/results/merge.h"
#include "harness/results/out_folder.h"
#include "harness/support/error.h"
#include "reports/hunt_report.h"
#include "reports/terminal.h"

namespace kassay {
namespace {

struct MergeArguments {
  std::vector<std::string> folders;
  std::string out;
  Conclusion conclusion;
};

int merge_hunt_folders(const MergeArguments& arguments) {
  const ReviewFiles files = arguments.conclusion.files();
  if (!files.baseline.empty() || !files.history.empty()) {
    throw UsageError("hunts are merged with no --baseline or --history: give --baseline to each hunt");
  }
  arguments.conclusion.check();
  HuntResults hunt = merge_hunts({arguments.folders.begin(), arguments.folders.end()}, arguments.out);
  apply_known_issues(hunt, files.known, "");
  write_hunt(hunt, arguments.out);
  print_text(report_hunt(hunt, arguments.out));
  return exit_status(hunt);
}

int merge_runs(const MergeArguments& arguments) {
  if (std::ranges::count(arguments.folders, arguments.out) == 0) {
    check_out_folder(arguments.out);
  }
  if (holds_hunt(arguments.folders.front())) {
    return merge_hunt_folders(arguments);
  }
  arguments.conclusion.check();
  RunResults run = merge_folders({arguments.folders.begin(), arguments.folders.end()}, arguments.out);
  arguments.conclusion.finish(run, arguments.out, {});
  print_conclusion(run, arguments.out);
  return exit_status(run);
}

Action declare_merge(CLI::App& command) {
  const auto arguments = std::make_shared<MergeArguments>();
  command.add_option("runs", arguments->folders, "The shards' folders")->type_name("RUN_DIR")->required();
  command.add_option("--out", arguments->out, "Where the results go")->type_name("DIR")->required();
  arguments->conclusion.declare(command);
  return [arguments] { return merge_runs(*arguments); };
}

const CommandRegistration kMergeCommand(50, "merge", "Join the shards of a sweep or a hunt", declare_merge);

}  // namespace
}  // namespace kassay
