#include "harness/cli/repro_arguments.h"

#include <fmt/format.h>

#include "harness/support/error.h"

namespace kassay {
namespace {

ReproOptions::Compiler compiler_from(const SweepArguments& arguments) {
  const auto settings = arguments.options().settings;
  return {settings.compilers, settings.environment};
}

}  // namespace

void ReproArguments::declare(CLI::App& command) {
  command.add_option("results", source, "The --out folder of a run or a bisection")->required()->type_name("DIR");
  command.add_option("--out", out, "Where to write")->type_name("DIR")->capture_default_str();
  command.add_option("--signature", given.signatures, "Only this signature")
      ->type_name("TEXT")
      ->allow_extra_args(false);
  command.add_option("--suite", given.suites, "Where a suite is on this machine: its file, a folder, or a bundle")
      ->type_name("PATH")
      ->check(CLI::ExistingPath)
      ->allow_extra_args(false);
  command.add_option("--budget", given.budget_seconds, "Time for blaming and shrinking, shared by all signatures")
      ->type_name("SECONDS")
      ->check(CLI::Range(0.0, 1e6))
      ->capture_default_str();
  bad.declare_environment(command);
  good.declare_good_compiler(command);
  command.add_option("-j,--jobs", given.jobs, "Compiles and launches at a time (default: the cores)")
      ->type_name("N")
      ->check(CLI::Range(1, 4096));
  command.add_flag("--offline", given.offline, "Download no newer release of a compiler; try only those in the cache");
}

ReproOptions ReproArguments::options() const {
  if (fs::exists(out) && !fs::is_directory(out)) {
    throw UsageError(fmt::format("--out {}: this is not a folder", out));
  }
  ReproOptions options = given;
  options.out = out;
  options.cache = bad.options().cache;
  options.bad = compiler_from(bad);
  options.good = compiler_from(good);
  options.on_progress = [](const std::string& line) { fmt::print("{}\n", line); };
  return options;
}

}  // namespace kassay
