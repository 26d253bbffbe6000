#include "harness/bisect/sweep_probe.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <set>

#include "harness/dependencies/contents.h"
#include "harness/git/superproject.h"
#include "harness/results/out_folder.h"
#include "harness/results/results_json.h"
#include "harness/support/hash.h"
#include "harness/support/interrupt.h"
#include "harness/support/text.h"

namespace kassay {
namespace {

std::string file_name_for(const Revision& revision) {
  std::string name = short_name(revision);
  std::ranges::replace_if(
      name, [](unsigned char letter) { return std::isalnum(letter) == 0 && letter != '.' && letter != '-'; }, '_');
  return abridged(name, 100);
}

std::string name_of_search(const BisectRequest& request) {
  return hash_text(fmt::format("{} {} {} {} {}", request.recipe.repo, request.recipe.timeout, request.old_end,
                               request.new_end, fmt::join(request.releases, ",")));
}

// Of all that decides a sweep's results besides the revision and the sources, which each step lists for itself.
std::string hash_of_subject(const std::vector<Variant>& variants, const BisectRequest& request,
                            const RunSettings& settings) {
  Hasher hasher;
  hasher.add(dump_json(settings)).add(request.recipe.command).add(dump_json(request.recipe.submodules));
  hasher.add(KASSAY_VERSION);
  std::set<const Suite*> seen;
  for (const auto& variant : variants) {
    if (seen.insert(variant.suite.get()).second) {
      hasher.add(variant.suite->hash).add(variant.suite->file.string());
    }
  }
  return hasher.digest();
}

// Nothing if a file that its results came from has changed.
std::optional<RunResults> finished_step(const fs::path& folder) {
  try {
    RunResults run = read_results(folder);
    ContentHashes contents{fs::path()};
    const auto is_current = [&](const SuiteInfo& suite) {
      return suite.sources.found_from(fs::path(suite.file).parent_path()).hold(contents);
    };
    return std::ranges::all_of(run.suites, is_current) ? std::optional(std::move(run)) : std::nullopt;
  } catch (const UsageError&) {
    return std::nullopt;
  }
}

bool has_errors(const RunResults& run) { return count_verdicts(run)[Verdict::kError] > 0; }

std::string describe_step(const Question& question, const Revision& revision, const RunResults& run) {
  std::vector<std::string> counts;
  for (const auto& [verdict, count] : count_verdicts(run)) {
    counts.push_back(fmt::format("{} {}", count, name_of(verdict)));
  }
  const auto& first = run.variants.front();
  const bool is_broken = count_verdicts(run)[Verdict::kError] == std::ssize(run.variants);
  const std::string found =
      is_broken ? "untestable: " + first_line(first.detail) : fmt::format("{}", fmt::join(counts, ", "));
  const std::string_view label = question.purpose == ProbePurpose::kEnd       ? "measure"
                                 : question.purpose == ProbePurpose::kConfirm ? "confirm"
                                 : question.purpose == ProbePurpose::kRace    ? "repeat"
                                                                              : "try";
  const std::string left =
      question.steps_left > 0 ? fmt::format(" (about {} left)", counted(question.steps_left - 1, "step")) : "";
  return fmt::format("{:<8}{}: {}{}", label, short_name(revision), found, left);
}

}  // namespace

SweepProbe::SweepProbe(const std::vector<Variant>& variants, const BisectRequest& request, const SweepOptions& options,
                       RevisionLookup lookup, BisectResults& results)
    : variants_(variants),
      request_(request),
      options_(options),
      lookup_(std::move(lookup)),
      results_(results),
      builder_(request.recipe, options,
               {request.build_cache_bytes, request.deadline, name_of_search(request),
                [this](const Revision& revision) {
                  ++results_.builds;
                  say(std::string(trimmed(fmt::format("build   {} {}", short_name(revision), revision.subject))));
                }}),
      subject_hash_(hash_of_subject(variants, request, options.settings)) {}

std::optional<std::vector<VariantResult>> SweepProbe::operator()(const Question& question) {
  try {
    throw_if_interrupted();
    if (request_.deadline && Clock::now() >= *request_.deadline) {
      throw OutOfTime();
    }
    const Revision revision = lookup_(question.revision);
    const fs::path step = step_folder(question, revision);
    RunResults run = answer(question, revision, step);
    for (auto& result : run.variants) {
      result.artifacts = result.artifacts.empty() ? "" : (step / result.artifacts).string();
    }
    remember(question, run);
    say(describe_step(question, revision, run));
    return std::move(run.variants);
  } catch (const Interrupted&) {
    results_.interrupted = true;
    results_.gaps.emplace_back("the search was interrupted");
  } catch (const OutOfTime& error) {
    results_.gaps.emplace_back(error.what());
  }
  return std::nullopt;
}

RevisionFacts SweepProbe::facts_about(const RevisionId& revision) const {
  const auto found = facts_.find(revision);
  return found == facts_.end() ? RevisionFacts() : found->second;
}

RunResults SweepProbe::answer(const Question& question, const Revision& revision, const fs::path& step) {
  if (options_.out.empty()) {
    return build_and_sweep(question, revision, {});
  }
  const fs::path folder = options_.out / step;
  auto run = options_.resume ? finished_step(folder) : std::nullopt;
  if (!run || run->variants.size() != question.variants.size()) {
    remove_run(folder);
    run = build_and_sweep(question, revision, folder);
    if (!has_errors(*run)) {
      write_results(*run, folder);
    }
  }
  if (const auto log = "builds/" + file_name_for(revision) + ".log";
      !request_.recipe.command.empty() && fs::exists(options_.out / log)) {
    facts_[question.revision].build_log = log;
  }
  return std::move(*run);
}

RunResults SweepProbe::build_and_sweep(const Question& question, const Revision& revision, const fs::path& step) {
  BuiltRevision built;
  try {
    built = builder_.prepare(revision);
  } catch (const MissingSubmodule& error) {
    // Between the ends it is more likely a commit lost to a forced push than a clone that was never set up.
    if (revision == results_.old_end || revision == results_.new_end) {
      throw;
    }
    return untestable(question, error.what());
  }
  if (!built.log.empty() && !options_.out.empty()) {
    write_file(options_.out / "builds" / (file_name_for(revision) + ".log"),
               read_file_if_present(built.log).value_or(""));
  }
  if (!built.failure.empty()) {
    return untestable(question, built.failure);
  }
  SweepOptions options = with_launches(built.options, question.launches);
  options.out = step;
  options.resume = false;
  options.keep_code = question.purpose == ProbePurpose::kConfirm ? Keep::kEverything : Keep::kNothing;
  options.dump = question.purpose == ProbePurpose::kConfirm ? options.dump : Keep::kNothing;
  if (question.purpose == ProbePurpose::kStep) {
    options.recall = [this](const std::string& fingerprint) {
      const auto known = by_fingerprint_.find(fingerprint);
      return known == by_fingerprint_.end() ? std::nullopt : std::optional(known->second);
    };
  }
  std::vector<Variant> asked;
  std::ranges::transform(question.variants, std::back_inserter(asked), [&](std::size_t i) { return variants_[i]; });
  RunResults run = Session().sweep(asked, options);
  if (run.interrupted) {
    throw Interrupted{};
  }
  return run;
}

RunResults SweepProbe::untestable(const Question& question, const std::string& reason) const {
  RunResults run;
  for (const auto index : question.variants) {
    const Variant& variant = variants_[index];
    run.variants.push_back(
        {.id = variant.id, .suite = variant.suite->name, .params = variant.params, .detail = reason});
  }
  return run;
}

fs::path SweepProbe::step_folder(const Question& question, const Revision& revision) {
  Hasher hasher;
  hasher.add(subject_hash_).add(question.revision);
  hasher.add(fmt::format("{} {}", static_cast<int>(question.purpose), question.launches));
  for (const auto index : question.variants) {
    hasher.add(variants_[index].id);
  }
  // A race is asked the same question again for the sake of new launches.
  hasher.add(std::to_string(times_asked_[hasher.digest()]++));
  return fs::path("steps") / fmt::format("{}-{}", file_name_for(revision), hasher.digest().substr(0, 12));
}

void SweepProbe::remember(const Question& question, const RunResults& run) {
  for (const auto& result : run.variants) {
    if (result.verdict != Verdict::kPass && result.verdict != Verdict::kWrong) {
      by_fingerprint_.erase(result.fingerprint);
    } else if (!result.fingerprint.empty() && question.purpose != ProbePurpose::kRace) {
      VariantResult& kept = by_fingerprint_[result.fingerprint] = result;
      kept.artifacts.clear();
      kept.code.clear();
    }
  }
  if (!run.compilers.empty()) {
    facts_[question.revision].compilers = run.compilers;
  }
  results_.system = run.system.empty() ? results_.system : run.system;
  results_.devices = run.devices.empty() ? results_.devices : run.devices;
}

void SweepProbe::say(const std::string& line) const {
  if (request_.on_progress) {
    request_.on_progress(printable(line));
  }
}

}  // namespace kassay
