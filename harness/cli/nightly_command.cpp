#include <fmt/format.h>

#include <cstdio>

#include "harness/cli/commands.h"
#include "harness/cli/sweep_arguments.h"
#include "harness/cli/write_repros.h"
#include "harness/history/review.h"
#include "harness/nightly/night.h"
#include "harness/results/out_folder.h"
#include "harness/suite/reference.h"
#include "harness/support/text.h"
#include "harness/sweep/test_files.h"
#include "reports/bisect_report.h"
#include "reports/hunt_report.h"
#include "reports/renderers.h"
#include "reports/terminal.h"

namespace kassay {
namespace {

struct NightlyArguments {
  std::string config;
  std::string out;
  bool check = false;
};

// A compiler's `options` mean what they mean to `kassay run`, because the same code reads them.
NightlySweep prepare_sweep(const NightlyCompiler& compiler) {
  CLI::App parser;
  parser.set_help_flag();
  SweepArguments arguments;
  arguments.declare(parser);
  parser.remove_option(parser.get_option("--out"));
  NightlySweep nightly{.compiler = compiler};
  try {
    parser.parse(std::vector(compiler.arguments.rbegin(), compiler.arguments.rend()));
    nightly.options = arguments.options();
  } catch (const std::runtime_error& error) {
    compiler.place.fail(fmt::format("in the options of {}: {}", compiler.name, error.what()));
  }
  nightly.only = arguments.selection().only;
  const std::vector<std::string> suites(compiler.suites.begin(), compiler.suites.end());
  if (compiler.has_revisions() && std::ranges::any_of(suites, is_test_file)) {
    nightly.find_variants = [=](const SweepOptions& built) { return arguments.variants(suites, built); };
  } else {
    nightly.variants = arguments.variants(suites);
  }
  if (!nightly.options.settings.compile_only) {
    require_references(nightly.variants);
  }
  return nightly;
}

NightHooks night_hooks(const fs::path& night) {
  return {.say = [](const std::string& line) { std::puts(printable(line).c_str()); },
          .write_reports =
              [night](std::span<const RunResults> runs) {
                write_reports(make_digest(runs), night, RunFolders::kNamedAfterSeries);
              },
          .write_bisection = write_bisection,
          .write_hunt = report_hunt,
          .write_repros = write_repros};
}

void print_night(const std::vector<RunResults>& runs, const fs::path& night) {
  for (const auto& run : runs) {
    std::string text = fmt::format("\n== {} ==\n{}", run.series, render_terminal(run, wants_colour()));
    for (const auto& found : run.investigations) {
      for (const auto& conclusion : found.conclusions) {
        text += printable(fmt::format("{}: {}\n", found.suite, conclusion));
      }
      if (!found.repro.empty()) {
        text += printable(fmt::format("{}: repro in {}\n", found.suite, found.repro));
      }
    }
    print_text(text);
  }
  print_text(fmt::format("\nResults: {}\n", (night / "report.html").string()));
}

int run_nightly(const NightlyArguments& arguments) {
  const NightlyConfig config = load_nightly_config(arguments.config);
  const fs::path chosen_out = arguments.out.empty() ? fs::path() : fs::absolute(arguments.out);
  // So that paths inside `options` are relative to the file too.
  fs::current_path(config.folder);
  std::vector<NightlySweep> sweeps;
  std::ranges::transform(config.compilers, std::back_inserter(sweeps), prepare_sweep);
  const bool would_make_history = arguments.check && !fs::exists(config.history);
  check_review_files({.history = would_make_history ? fs::path() : config.history, .known = config.known});
  if (arguments.check) {
    for (const auto& nightly : sweeps) {
      const std::string found = nightly.find_variants ? "its tests are read once it is built"
                                                      : counted(std::ssize(nightly.variants), "variant");
      std::printf("%s: %s\n", nightly.compiler.name.c_str(), found.c_str());
    }
    return kExitFine;
  }
  const fs::path night = chosen_out.empty() ? make_night_folder(config.out) : chosen_out;
  check_out_folder(night);
  for (auto& nightly : sweeps) {
    nightly.options.out = night / nightly.compiler.name;
    check_out_folder(nightly.options.out);
  }
  const auto runs = run_night(config, sweeps, night_hooks(night));
  if (chosen_out.empty() && !mark_latest_night(night)) {
    print_text(fmt::format("{} is not kassay's link, and was left as it is\n", (config.out / "latest").string()));
  }
  print_night(runs, night);
  return exit_status(runs);
}

Action declare_nightly(CLI::App& command) {
  const auto arguments = std::make_shared<NightlyArguments>();
  command.add_option("config", arguments->config, "The night's suites and compilers")->type_name("CONFIG")->required();
  command.add_option("--out", arguments->out, "Write here, not to a new folder under the config's `out`")
      ->type_name("DIR");
  command.add_flag("--check", arguments->check, "Check the config and its suites, and run nothing");
  return [arguments] { return run_nightly(*arguments); };
}

const CommandRegistration kNightlyCommand(60, "nightly", "Sweep, compare with the history, bisect and write repros",
                                          declare_nightly);

}  // namespace
}  // namespace kassay
