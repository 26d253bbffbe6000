#include <fmt/format.h>

#include <algorithm>
#include <memory>

#include "harness/cli/commands.h"
#include "harness/cli/sweep_arguments.h"
#include "harness/cli/write_repros.h"
#include "harness/support/error.h"
#include "harness/support/text.h"

namespace kassay {
namespace {

struct ReproArguments {
  std::string source;
  std::string out = "kassay-repros";
  SweepArguments bad;
  SweepArguments good;
  ReproOptions options;
};

ReproOptions::Compiler compiler_from(const SweepArguments& arguments) {
  const auto settings = arguments.options().settings;
  return {settings.compilers, settings.environment};
}

int run_repro(ReproArguments& arguments) {
  auto& options = arguments.options;
  options.out = arguments.out;
  options.cache = arguments.bad.options().cache;
  options.bad = compiler_from(arguments.bad);
  options.good = compiler_from(arguments.good);
  options.on_progress = [](const std::string& line) { fmt::print("{}\n", line); };
  if (fs::exists(options.out) && !fs::is_directory(options.out)) {
    throw UsageError(fmt::format("--out {}: this is not a folder", arguments.out));
  }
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
  auto& options = arguments->options;
  command.add_option("results", arguments->source, "The --out folder of a run or a bisection")
      ->required()
      ->type_name("DIR");
  command.add_option("--out", arguments->out, "Where to write a folder for each signature")
      ->type_name("DIR")
      ->capture_default_str();
  command.add_option("--signature", options.signatures, "Only this signature")
      ->type_name("TEXT")
      ->allow_extra_args(false);
  command.add_option("--budget", options.budget_seconds, "Time for shrinking, shared by all signatures")
      ->type_name("SECONDS")
      ->check(CLI::Range(0.0, 1e6))
      ->capture_default_str();
  arguments->bad.declare_environment(command);
  arguments->good.declare_good_compiler(command);
  command.add_option("-j,--jobs", options.jobs, "Compiles and launches at a time (default: the cores)")
      ->type_name("N")
      ->check(CLI::Range(1, 4096));
  return [arguments] { return run_repro(*arguments); };
}

const CommandRegistration kReproCommand(40, "repro", "Turn each finding into a small program and a bug report",
                                        declare_repro);

}  // namespace
}  // namespace kassay
