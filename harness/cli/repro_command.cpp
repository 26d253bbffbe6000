#include <fmt/format.h>

#include <algorithm>
#include <memory>

#include "harness/cli/commands.h"
#include "harness/cli/repro_arguments.h"
#include "harness/cli/write_repros.h"
#include "harness/support/text.h"

namespace kassay {
namespace {

int run_repro(const ReproArguments& arguments) {
  const ReproOptions options = arguments.options();
  Session session;
  const auto reports = write_repros(session, arguments.source, options);
  const auto confirmed = std::ranges::count_if(reports, &ReproReport::confirmed);
  if (reports.empty()) {
    fmt::print("{} has no finding, so there is nothing to reproduce.\n", arguments.source);
  } else {
    fmt::print("{}, {} confirmed.\n", counted(std::ssize(reports), "repro"), confirmed);
  }
  return confirmed == std::ssize(reports) ? kExitFine : kExitUntold;
}

Action declare_repro(CLI::App& command) {
  const auto arguments = std::make_shared<ReproArguments>();
  arguments->out = "kassay-repros";
  arguments->declare(command);
  command.add_flag("--keep-source", arguments->given.keep_source, "Leave the kernel's text as it is");
  return [arguments] { return run_repro(*arguments); };
}

const CommandRegistration kReproCommand(40, "repro", "Turn each finding into a small program and a bug report",
                                        declare_repro);

}  // namespace
}  // namespace kassay
