#include "harness/nightly/hunts.h"

#include <fmt/format.h>

#include <algorithm>

#include "harness/history/history_file.h"
#include "harness/hunt/hunt.h"
#include "harness/results/blame_line.h"
#include "harness/support/interrupt.h"
#include "harness/support/text.h"

namespace kassay {
namespace {

constexpr std::uint64_t kSeedsOfNight = 1000;

// Only the causes, with paths that hold from any folder.
std::string causes_to_remember(const HuntResults& hunt, const fs::path& folder) {
  HuntResults kept{.toolchain = hunt.toolchain, .mode = hunt.mode, .causes = hunt.causes};
  for (HuntCause& cause : kept.causes) {
    for (std::string* path : {&cause.suite, &cause.report}) {
      *path = path->empty() ? "" : fs::absolute(folder / *path).lexically_normal().string();
    }
  }
  return hunt_text(kept);
}

HuntResults hunt_after_earlier_nights(HuntOptions options, const fs::path& history_file) {
  const HistoryFile history(history_file);
  const std::string key = fmt::format("hunt {} {}", options.series, options.toolchain);
  const TemporaryFolder baseline;
  if (const auto earlier = history.recall(key)) {
    write_file(baseline.path() / kHuntFile, *earlier);
    options.baseline = baseline.path();
  }
  HuntResults hunt = run_hunt(options);
  // An interrupted night shows nothing, so its causes are still new to the next.
  if (!hunt.interrupted) {
    history.remember(key, causes_to_remember(hunt, options.sweep.out));
  }
  return hunt;
}

void add_cause(const HuntCause& cause, const HuntOptions& options, RunResults& run) {
  const fs::path folder = fs::absolute(options.sweep.out);
  run.suites.push_back({.name = cause.name, .file = folder / cause.suite, .toolchain = options.toolchain});
  VariantResult& result = run.variants.emplace_back(cause.result);
  result.change = "new";
  result.since = run.started;
  Investigation& found = run.investigations.emplace_back(
      Investigation{.suite = cause.name,
                    .signature = result.signature,
                    .conclusions = {fmt::format("found by hunting, in {}; its suite is {}",
                                                counted(cause.programs, "program"), run.suites.back().file),
                                    blame_line({.layer = cause.layer,
                                                .pass = cause.pass,
                                                .workaround = cause.workaround,
                                                .fixed_in = cause.fixed_in})}});
  if (!cause.report.empty()) {
    found.repro = (folder / cause.report).parent_path();
    found.issue = read_file(folder / cause.report);
  }
}

void add_hunt_to_run(const HuntResults& hunt, const HuntOptions& options, RunResults& run) {
  std::int64_t new_causes = 0;
  std::int64_t old_causes = 0;
  for (const HuntCause& cause : hunt.causes) {
    if (is_open(cause) && cause.is_new) {
      add_cause(cause, options, run);
      ++new_causes;
    } else if (cause.programs > 0) {
      ++old_causes;
      run.notices.push_back(fmt::format("hunting met {} again, in {}: {}", cause.name,
                                        counted(cause.programs, "program"), cause.result.signature));
    }
  }
  for (const CompilerInfo& compiler : hunt.compilers) {
    if (std::ranges::count(run.compilers, compiler.identity, &CompilerInfo::identity) == 0) {
      run.compilers.push_back(compiler);
    }
  }
  run.notices.push_back(fmt::format("the hunt for {} tried {} of seed {}: {}, and {} met before or known",
                                    hunt.toolchain, counted(hunt.programs, "program"), hunt.settings.seed,
                                    counted(new_causes, "new cause"), old_causes));
  for (const std::string& fixed : hunt.fixed) {
    run.notices.push_back("a cause that hunting found is fixed: " + fixed);
  }
  if (could_not_tell(hunt)) {
    run.gaps.push_back(fmt::format("the hunt for {} could not tell: {}", hunt.toolchain,
                                   hunt.gaps.empty() ? "no program was judged" : hunt.gaps.front()));
  }
}

}  // namespace

void hunt_tonight(const NightlyConfig& config, const NightlyCompiler& compiler, const SweepOptions& built,
                  const NightHooks& hooks, RunResults& run) {
  for (const auto& [toolchain, seconds] : compiler.hunts) {
    HuntOptions options{.toolchain = toolchain,
                        .sweep = built,
                        .seconds = seconds,
                        .known = config.known,
                        .series = compiler.name,
                        .say = hooks.say,
                        .write_repros = hooks.write_repros};
    options.sweep.out = built.out / ("hunt-" + toolchain);
    // What shapes the user's suites would change the programs or their inputs.
    options.sweep.settings.overrides.clear();
    options.sweep.settings.inputs.clear();
    options.sweep.settings.explore = options.sweep.time = false;
    options.sweep.settings.must_see = 0;
    // Each night tries other programs.
    options.sweep.settings.seed = static_cast<std::uint64_t>(std::time(nullptr)) * kSeedsOfNight + built.settings.seed;
    try {
      hooks.say(fmt::format("{}: hunting for {} s with {}", compiler.name, seconds, toolchain));
      const HuntResults hunt = hunt_after_earlier_nights(options, config.history);
      hooks.write_hunt(hunt, options.sweep.out);
      if (hunt.interrupted) {
        throw Interrupted{};
      }
      add_hunt_to_run(hunt, options, run);
    } catch (const Interrupted&) {
      run.interrupted = true;
      return;
    } catch (const std::exception& error) {
      run.gaps.push_back(fmt::format("the hunt for {} failed: {}", toolchain, error.what()));
    }
  }
}

}  // namespace kassay
