#include "harness/nightly/night.h"

#include <fmt/format.h>

#include "harness/bisect/revision_builder.h"
#include "harness/history/review.h"
#include "harness/nightly/hunts.h"
#include "harness/nightly/investigator.h"
#include "harness/results/results_json.h"
#include "harness/support/interrupt.h"
#include "harness/support/text.h"

namespace kassay {
namespace {

constexpr double kUpdateSeconds = 1800;
constexpr std::size_t kUpdateLogBytes = 1000;

// Nothing, or a gap: the compiler is still swept, but as it was before.
std::optional<std::string> update_repository(const NightlyCompiler& compiler) {
  if (compiler.update.empty()) {
    return std::nullopt;
  }
  const auto result =
      run_command({.words = {"sh", "-c", compiler.update}, .folder = compiler.recipe.repo}, kUpdateSeconds);
  if (result.ending.succeeded()) {
    return std::nullopt;
  }
  return fmt::format("`update` failed ({}), so the revision may be stale: {}", result.ending.describe(),
                     abridged(trimmed(result.output), kUpdateLogBytes));
}

BuiltRevision build_tonights_revision(const NightlySweep& nightly) {
  const NightlyCompiler& compiler = nightly.compiler;
  if (!compiler.has_revisions()) {
    return {.options = nightly.options};
  }
  RevisionBuilder builder(compiler.recipe, nightly.options);
  const std::string name = compiler.recipe.package.empty() ? compiler.ref : builder.releases().back();
  BuiltRevision built = builder.prepare(builder.resolve(name));
  if (const auto log = read_file_if_present(built.log)) {
    write_file(nightly.options.out / "build.log", *log);
  }
  if (!built.failure.empty()) {
    throw std::runtime_error(fmt::format("{} could not be built: {}", short_name(built.revision), built.failure));
  }
  return built;
}

// `built` keeps the compiler on disk for the repros.
RunResults sweep_compiler(Session& session, const NightlyConfig& config, NightlySweep& nightly, const NightHooks& hooks,
                          BuiltRevision& built) {
  RunResults run{.started = utc_now(), .settings = nightly.options.settings};
  std::optional<std::string> stale;
  try {
    throw_if_interrupted();
    stale = update_repository(nightly.compiler);
    built = build_tonights_revision(nightly);
    if (nightly.find_variants) {
      nightly.variants = nightly.find_variants(built.options);
    }
    hooks.say(fmt::format("{}: {}", nightly.compiler.name, counted(std::ssize(nightly.variants), "variant")));
    if (config.slurm) {
      run = sweep_on_slurm(nightly.variants, nightly.only, built.options, *config.slurm, hooks.say);
    } else {
      run = session.sweep(session.expand_configs(nightly.variants, built.options), built.options);
    }
  } catch (const Interrupted&) {
    run.interrupted = true;
  } catch (const std::exception& error) {
    run.incomplete = true;
    run.gaps.push_back(fmt::format("nothing ran: {}", error.what()));
  }
  if (stale) {
    run.gaps.push_back(*stale);
  }
  run.series = nightly.compiler.name;
  run.revision = built.revision.commit;
  // What the config selects is the whole of a night, so that narrowing it shows as lost coverage.
  run.selection.clear();
  review(run, {.history = config.history, .known = config.known});
  return run;
}

}  // namespace

std::vector<RunResults> run_night(const NightlyConfig& config, std::vector<NightlySweep> sweeps,
                                  const NightHooks& hooks) {
  std::vector<RunResults> runs;
  std::vector<BuiltRevision> compilers(sweeps.size());
  Session session;
  for (std::size_t i = 0; i < sweeps.size(); ++i) {
    runs.push_back(sweep_compiler(session, config, sweeps[i], hooks, compilers[i]));
    write_results(runs.back(), sweeps[i].options.out);
  }
  hooks.write_reports(runs);
  const auto write_all = [&] {
    for (std::size_t i = 0; i < sweeps.size(); ++i) {
      write_results(runs[i], sweeps[i].options.out);
    }
    hooks.write_reports(runs);
  };
  investigate_night(session, config, sweeps, runs, hooks);
  write_all();
  for (std::size_t i = 0; i < sweeps.size(); ++i) {
    // One that could not be built has no folder.
    if (!sweeps[i].compiler.hunts.empty() && !compilers[i].options.out.empty()) {
      hunt_tonight(config, sweeps[i].compiler, compilers[i].options, hooks, runs[i]);
      write_all();
    }
  }
  return runs;
}

fs::path make_night_folder(const fs::path& out) {
  fs::create_directories(out);
  const std::string name = replace_all(utc_now(), ":", "");
  fs::path folder = out / name;
  for (int repeat = 2; !fs::create_directory(folder); ++repeat) {
    folder = out / fmt::format("{}-{}", name, repeat);
  }
  return folder;
}

bool mark_latest_night(const fs::path& night) {
  const fs::path latest = night.parent_path() / "latest";
  if (!fs::is_symlink(latest) && fs::exists(latest)) {
    return false;
  }
  const fs::path draft = night / ".latest";
  fs::create_directory_symlink(night.filename(), draft);
  fs::rename(draft, latest);
  return true;
}

}  // namespace kassay
