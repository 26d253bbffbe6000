#include "harness/repro/recorded_fault.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "harness/bisect/revision_builder.h"
#include "harness/repro/other_machine.h"
#include "harness/repro/variant_tester.h"
#include "harness/results/findings.h"
#include "harness/results/results_json.h"
#include "harness/support/error.h"
#include "harness/support/text.h"

namespace kassay {
namespace {

// The cap on the build cache is the bisection's to set.
constexpr std::uint64_t kNoEviction = UINT64_MAX;

SweepOptions sweep_options_for(RunSettings settings, const ReproOptions& options) {
  return {.settings = std::move(settings), .jobs = options.jobs, .cache = options.cache};
}

ReadyCompiler with_choice(ReadyCompiler compiler, const ReproOptions::Compiler& choice) {
  auto& settings = compiler.options.settings;
  for (const auto& [toolchain, path] : choice.paths) {
    settings.compilers[toolchain] = path;
  }
  for (const auto& [name, value] : choice.environment) {
    settings.environment[name] = value;
  }
  // A program that stands alone needs the compiler itself and its own runtime, not binaries made elsewhere.
  settings.bundle.clear();
  settings.label.clear();
  settings.replay = false;
  return compiler;
}

// Wrong and flaky results of one fault share a signature, and so a repro.
std::vector<RecordedFault> faults_in(const RunResults& run, const ReproOptions& options) {
  std::vector<RecordedFault> faults;
  for (const auto& group : group_faults(run)) {
    if (std::ranges::any_of(faults, [&](const RecordedFault& recorded) {
          return recorded.report.suite == group.suite && recorded.report.signature == group.signature;
        })) {
      continue;
    }
    RecordedFault recorded{.report = {.suite = group.suite, .signature = group.signature, .condition = group.condition},
                           .system = run.system,
                           .devices = run.devices};
    for (const auto& variant : run.variants) {
      if (variant.suite != group.suite) {
        continue;
      }
      if (&variant == group.variants.front() || find_fault(variant, group.signature)) {
        recorded.failures.push_back(focused_on(variant, group.signature));
      } else {
        recorded.others.push_back(variant);
      }
    }
    if (const auto suite = std::ranges::find(run.suites, group.suite, &SuiteInfo::name); suite != run.suites.end()) {
      find_suite_here(recorded, *suite, options.suites, !run.settings.bundle.empty());
      recorded.report.toolchain = suite->toolchain;
    }
    const auto compiler = std::ranges::find(run.compilers, recorded.failures.front().compiler, &CompilerInfo::identity);
    if (compiler != run.compilers.end()) {
      recorded.compiler = *compiler;
    }
    faults.push_back(std::move(recorded));
  }
  return faults;
}

// The compiler that made a bundle's binaries, unless the user chose another.
ReproOptions::Compiler choice_for_bundled(RecordedFault& recorded, ReproOptions::Compiler choice) {
  choice.paths.merge(choice_of_bundled(recorded.compiler).paths);
  if (!choice.paths.contains(recorded.report.toolchain)) {
    recorded.report.notes.push_back(
        fmt::format("The fault was found with {}, which is not where the bundle says; the default compiler was used.",
                    recorded.compiler.version));
  }
  return choice;
}

std::vector<RecordedFault> faults_of_run(const RunResults& run, const ReproOptions& options) {
  auto faults = faults_in(run, options);
  for (auto& recorded : faults) {
    ReproOptions::Compiler bad_choice = options.bad;
    ReproOptions::Compiler good_choice = options.good;
    if (!run.settings.bundle.empty()) {
      const auto good = run.settings.label.empty() ? keep_one_label(recorded, run.compilers) : std::nullopt;
      bad_choice = choice_for_bundled(recorded, options.bad);
      // Labels that differ only in their variables share a path, and a bundle does not keep the variables.
      if (good && good->path != recorded.compiler.path && !good_choice.is_given()) {
        good_choice = choice_of_bundled(*good);
      }
    }
    auto bad = with_choice({sweep_options_for(run.settings, options)}, bad_choice);
    recorded.bad = [bad, suite = recorded.suite_file] {
      if (!fs::exists(suite)) {
        throw std::runtime_error(suite.string() + " is not where the run found it: name it with --suite");
      }
      return bad;
    };
    if (good_choice.is_given()) {
      recorded.good = [good = with_choice(bad, good_choice)] { return good; };
    }
  }
  return faults;
}

// A bisection as the runs that it made at each revision.
class BisectionReader {
 public:
  BisectionReader(BisectResults results, const ReproOptions& options)
      : results_(std::move(results)),
        options_(options),
        builder_(std::make_shared<RevisionBuilder>(results_.recipe, sweep_options_for(results_.settings, options),
                                                   BuilderOptions{.cache_bytes = kNoEviction})) {}

  [[nodiscard]] std::vector<RecordedFault> faults() const {
    std::vector<RecordedFault> all;
    for (const auto& entry : entries_by_preference()) {
      for (auto& recorded : faults_in(run_at(*entry), options_)) {
        if (std::ranges::none_of(all, [&](const RecordedFault& other) {
              return other.report.suite == recorded.report.suite && other.report.signature == recorded.report.signature;
            })) {
          add_versions(recorded, entry->revision);
          all.push_back(std::move(recorded));
        }
      }
    }
    return all;
  }

 private:
  // Maintainers want the newest revision that has a fault. The ends also have every variant measured.
  [[nodiscard]] std::vector<const TimelineEntry*> entries_by_preference() const {
    std::vector<const TimelineEntry*> entries;
    std::transform(results_.timeline.rbegin(), results_.timeline.rend(), std::back_inserter(entries),
                   [](const TimelineEntry& entry) { return &entry; });
    return entries;
  }

  [[nodiscard]] std::string suite_of(const std::string& id) const {
    for (const auto& suite : results_.suites) {
      if (id == suite.name || id.starts_with(suite.name + "/")) {
        return suite.name;
      }
    }
    return id;
  }

  // Between the ends, a variant that was not measured is one that never changed.
  [[nodiscard]] RunResults run_at(const TimelineEntry& entry) const {
    RunResults run{.system = results_.system,
                   .settings = results_.settings,
                   .suites = results_.suites,
                   .devices = results_.devices};
    auto verdicts = entry.verdicts;
    for (const auto& [id, first] : results_.timeline.front().verdicts) {
      const auto last = results_.timeline.back().verdicts.find(id);
      if (entry.untestable.empty() && last != results_.timeline.back().verdicts.end() &&
          last->second.verdict == first.verdict && last->second.signature == first.signature) {
        verdicts.try_emplace(id, first);
      }
    }
    for (const auto& [id, seen] : verdicts) {
      const auto params = results_.params.find(id);
      run.variants.push_back({.id = id,
                              .suite = suite_of(id),
                              .params = params == results_.params.end() ? Json::object() : params->second,
                              .verdict = seen.verdict,
                              .signature = seen.signature});
    }
    return run;
  }

  [[nodiscard]] std::function<ReadyCompiler()> compiler_at(const Revision& revision,
                                                           const ReproOptions::Compiler& choice) const {
    return [builder = builder_, revision, choice] {
      const auto built = builder->prepare(revision);
      if (!built.failure.empty()) {
        throw std::runtime_error(fmt::format("{} was not built: {}", short_name(revision), first_line(built.failure)));
      }
      return with_choice({built.options, short_name(revision), built.hold}, choice);
    };
  }

  // The user's choices, less those that would replace what picks the revision.
  [[nodiscard]] ReproOptions::Compiler choice_for_every_revision() const {
    const auto drop_revised = [](auto& chosen, const auto& searched) {
      std::erase_if(chosen, [&](const auto& setting) {
        return searched.contains(setting.first) && contains(searched.at(setting.first), "{");
      });
    };
    ReproOptions::Compiler choice = options_.bad;
    drop_revised(choice.paths, results_.settings.compilers);
    drop_revised(choice.environment, results_.settings.environment);
    if (!results_.recipe.package.empty()) {
      choice.paths.erase("cuda");
      choice.environment.erase("PYTHONPATH");
    }
    return choice;
  }

  // Keeps the failures that changed somewhere, if any did, since the report is about those.
  void add_transitions(RecordedFault& recorded) const {
    std::vector<VariantResult> changed;
    for (const auto& transition : results_.transitions) {
      for (const auto* side : {&transition.before, &transition.after}) {
        for (const auto& result : side->results) {
          const auto failure = std::ranges::find(recorded.failures, result.id, &VariantResult::id);
          if (failure != recorded.failures.end() && result.signature == failure->signature &&
              (changed.empty() || changed.front().id == result.id)) {
            changed = {result};
            recorded.report.transitions.push_back(transition);
            if (!side->compilers.empty()) {
              recorded.compiler = side->compilers.front();
            }
          }
        }
      }
    }
    recorded.failures = changed.empty() ? std::vector{recorded.failures.front()} : changed;
  }

  void add_versions(RecordedFault& recorded, const Revision& revision) const {
    add_transitions(recorded);
    const bool is_bundled = !results_.settings.bundle.empty();
    recorded.bad = compiler_at(revision, is_bundled ? choice_for_bundled(recorded, options_.bad) : options_.bad);
    const auto& failure = recorded.failures.front();
    for (const auto& entry : results_.timeline) {
      const auto seen = entry.verdicts.find(failure.id);
      if (!entry.untestable.empty()) {
        recorded.report.versions.push_back({short_name(entry.revision), "could not be tested"});
      } else if (seen != entry.verdicts.end()) {
        const auto& [verdict, signature] = seen->second;
        recorded.report.versions.push_back({short_name(entry.revision), std::string(name_of(verdict)), signature});
        const bool is_good =
            verdict == Verdict::kPass || (verdict == Verdict::kCompiled && is_compile_failure(failure.verdict));
        // A bundle holds binaries, and no compiler that a program could be given.
        if (is_good && !is_bundled) {
          recorded.good = compiler_at(entry.revision, choice_for_every_revision());
        }
      }
    }
    if (options_.good.is_given()) {
      recorded.good = [bad = recorded.bad, choice = options_.good] {
        auto good = with_choice(bad(), choice);
        good.name.clear();
        return good;
      };
    }
  }

  BisectResults results_;
  const ReproOptions& options_;
  std::shared_ptr<RevisionBuilder> builder_;
};

}  // namespace

std::vector<RecordedFault> read_recorded_faults(const fs::path& run_or_bisection, const ReproOptions& options) {
  const auto holds = [&](const char* name) {
    return run_or_bisection.filename() == name || fs::is_regular_file(run_or_bisection / name);
  };
  if (holds("bisect.json")) {
    return BisectionReader(read_bisect_results(run_or_bisection), options).faults();
  }
  if (holds("results.json")) {
    return faults_of_run(read_results(run_or_bisection), options);
  }
  throw UsageError(
      fmt::format("{}: there is no results.json or bisect.json here; name the --out folder of a run or "
                  "a bisection",
                  run_or_bisection.string()));
}

}  // namespace kassay
