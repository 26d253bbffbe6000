#include <re2/re2.h>

#include <cstdio>
#include <memory>

#include "harness/bisect/bisect.h"
#include "harness/bisect/revision_builder.h"
#include "harness/cli/build_arguments.h"
#include "harness/cli/commands.h"
#include "harness/cli/sweep_arguments.h"
#include "harness/support/error.h"
#include "harness/sweep/test_files.h"
#include "reports/bisect_report.h"

namespace kassay {
namespace {

struct BisectArguments {
  std::vector<std::string> suites;
  BisectRequest request;
  std::string package;
  double time_budget = 0;
  BuildArguments build;
  SweepArguments sweep;
};

void declare_search(CLI::App& command, BisectArguments& arguments) {
  BisectRequest& request = arguments.request;
  const auto add = [&](const char* name, auto& value, const char* type, const char* help) {
    return command.add_option(name, value, help)->type_name(type)->group("Searching");
  };
  add("--old,--good", request.old_end, "REV", "The older end, whatever its verdict");
  add("--new,--bad", request.new_end, "REV", "The newer end");
  add("--pip", arguments.package, "PACKAGE", "Search this package's releases, which pip lists and installs");
  add("--releases", request.releases, "A,B,C", "Search these, oldest first, in place of a repository")
      ->delimiter(',')
      ->allow_extra_args(false);
  add("--path", request.paths, "PATH", "Try commits that touch this first")->allow_extra_args(false);
  add("--samples", request.search.samples, "N", "Try N revisions across the range, for faults that came and went")
      ->check(CLI::Range(0, 1'000'000));
  command.add_flag("--look-back", request.search.look_back, "If the old end has a finding, go back to the last pass")
      ->group("Searching");
  command.add_flag("--code", request.by_code, "Launch nothing, and also find where the generated code changed")
      ->group("Searching");
  add("--code-matching", request.code_pattern, "REGEX", "The same, for only the text that this matches");
  add("--max-untestable", request.search.most_untestable, "N", "Give up on a boundary after N untestable revisions")
      ->check(CLI::Range(1, 1'000'000))
      ->capture_default_str();
  add("--time-budget", arguments.time_budget, "SECONDS", "Stop then, and list the suspects that are left")
      ->check(CLI::PositiveNumber);
  declare_race_rate(command, request.search.race_rate);
}

BisectRequest checked_request(const BisectArguments& arguments) {
  BisectRequest request = arguments.request;
  request.recipe = arguments.build.recipe();
  request.recipe.package = arguments.package;
  if (request.releases.empty()) {
    if ((request.recipe.repo.empty() && arguments.package.empty()) || request.old_end.empty() ||
        request.new_end.empty()) {
      throw UsageError(
          "bisect needs --repo DIR --old REV --new REV, or --releases A,B,C, or --pip PACKAGE --old VERSION --new "
          "VERSION");
    }
  } else if (!request.recipe.repo.empty() || !request.old_end.empty() || !request.new_end.empty() ||
             !request.paths.empty()) {
    throw UsageError("--releases takes the place of --repo, --old, --new and --path");
  }
  if (!arguments.package.empty() && !request.paths.empty()) {
    throw UsageError("--path is for a repository: leave it out with --pip");
  }
  if (!request.code_pattern.empty()) {
    const RE2 pattern(request.code_pattern, RE2::Quiet);
    if (!pattern.ok() || RE2::FullMatch("", pattern)) {
      throw UsageError("--code-matching: " + (pattern.ok() ? "it must match at least one character" : pattern.error()));
    }
    request.by_code = true;
  }
  request.build_cache_bytes = arguments.build.cache_bytes();
  request.only = arguments.sweep.selection().only;
  if (arguments.time_budget > 0) {
    request.deadline = deadline_after(arguments.time_budget);
  }
  request.on_progress = [](const std::string& line) { std::fprintf(stderr, "%s\n", line.c_str()); };
  return request;
}

// A test file may import what is being bisected, so its checks are found at an end of the range.
std::vector<Variant> variants_to_bisect(const BisectArguments& arguments, const BisectRequest& request) {
  if (std::ranges::none_of(arguments.suites, is_test_file)) {
    return arguments.sweep.variants(arguments.suites);
  }
  RevisionBuilder builder(request.recipe, arguments.sweep.options(), {.cache_bytes = request.build_cache_bytes});
  const auto variants_at = [&](const std::string& end) {
    const BuiltRevision built = builder.prepare(builder.resolve(end));
    if (!built.failure.empty()) {
      throw UsageError("the tests cannot be read at " + end + ", which does not build: " + built.failure);
    }
    return arguments.sweep.variants(arguments.suites, built.options);
  };
  try {
    return variants_at(request.releases.empty() ? request.old_end : request.releases.front());
  } catch (const UsageError&) {
    return variants_at(request.releases.empty() ? request.new_end : request.releases.back());
  }
}

int run_bisect(const BisectArguments& arguments) {
  const BisectRequest request = checked_request(arguments);
  SweepOptions options = arguments.sweep.options();
  options.settings.compile_only |= request.by_code;
  const auto variants = variants_to_bisect(arguments, request);
  Session session;
  const BisectResults results = bisect(session, variants, request, options);
  std::printf("\n%s", render_bisect_terminal(results).c_str());
  write_bisection(results, options.out);
  return exit_status(results);
}

Action declare_bisect(CLI::App& command) {
  auto arguments = std::make_shared<BisectArguments>();
  command.add_option("SUITE", arguments->suites, "Suite files, or folders of them")->required()->type_name("");
  declare_search(command, *arguments);
  arguments->build.declare(command);
  arguments->sweep.declare(command);
  command.footer(
      "{src}, {prefix} and {rev} are filled in within --compiler and --env, as in\n"
      "  --compiler 'host={prefix}/bin/c++' or --env 'PYTHONPATH={src}'");
  return [arguments] { return run_bisect(*arguments); };
}

const CommandRegistration kBisectCommand(30, "bisect", "Find every revision of a compiler at which a verdict changed",
                                         declare_bisect);

}  // namespace
}  // namespace kassay
