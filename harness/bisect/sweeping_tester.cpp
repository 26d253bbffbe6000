#include "harness/bisect/sweeping_tester.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <set>

#include "harness/bisect/code_diff.h"
#include "harness/dependencies/contents.h"
#include "harness/git/superproject.h"
#include "harness/results/out_folder.h"
#include "harness/results/results_json.h"
#include "harness/support/hash.h"
#include "harness/support/interrupt.h"
#include "harness/support/locations.h"
#include "harness/support/text.h"
#include "harness/toolchains/user_sources.h"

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
std::string hash_of_search_inputs(const std::vector<Variant>& variants, const BisectRequest& request,
                                  const RunSettings& settings) {
  Hasher hasher;
  hasher.add(dump_json(settings)).add(request.recipe.command).add(dump_json(request.recipe.submodules));
  hasher.add(KASSAY_VERSION).add(inherited_search_paths());
  hasher.add(dump_json({request.recipe.package, request.by_code, request.code_pattern}));
  // A wrapper that chooses between revisions is no part of any.
  ContentHashes contents{fs::path()};
  for (const auto& [toolchain, compiler] : settings.compilers) {
    hasher.add(contents.of(find_program(compiler).value_or(compiler)));
  }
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

// A variant that only compiled has no fingerprint of its own, so its code's can stand there.
void fingerprint_code(RunResults& run, const fs::path& step, const std::string& pattern) {
  for (auto& result : run.variants) {
    if (result.verdict == Verdict::kCompiled && result.code.empty()) {
      result.verdict = Verdict::kError;
      result.detail = "it compiled, but left no generated code to compare";
    } else if (result.verdict == Verdict::kCompiled) {
      result.fingerprint = hash_of_code(result, step, pattern);
    }
  }
}

std::string_view label_of(QueryPurpose purpose) {
  switch (purpose) {
    case QueryPurpose::kEnd:
      return "measure";
    case QueryPurpose::kConfirm:
      return "confirm";
    case QueryPurpose::kRace:
      return "repeat";
    case QueryPurpose::kStep:
      break;
  }
  return "try";
}

std::string describe_step(const RevisionQuery& query, const Revision& revision, const RunResults& run) {
  std::vector<std::string> counts;
  for (const auto& [verdict, count] : count_verdicts(run)) {
    counts.push_back(fmt::format("{} {}", count, name_of(verdict)));
  }
  const auto& first = run.variants.front();
  const bool is_broken = count_verdicts(run)[Verdict::kError] == std::ssize(run.variants);
  const std::string found =
      is_broken ? "untestable: " + first_line(first.detail) : fmt::format("{}", fmt::join(counts, ", "));
  const std::string left =
      query.steps_left > 0 ? fmt::format(" (about {} left)", counted(query.steps_left - 1, "step")) : "";
  return fmt::format("{:<8}{}: {}{}", label_of(query.purpose), short_name(revision), found, left);
}

}  // namespace

SweepingTester::SweepingTester(Session& session, const std::vector<Variant>& variants, const BisectRequest& request,
                               const SweepOptions& options, RevisionLookup lookup, BisectResults& results)
    : session_(session),
      variants_(variants),
      request_(request),
      options_(options),
      lookup_(std::move(lookup)),
      results_(results),
      builder_(request.recipe, options,
               {request.build_cache_bytes, request.deadline, name_of_search(request),
                [this](const Revision& revision) {
                  ++results_.builds;
                  const char* label = request_.recipe.package.empty() ? "build" : "install";
                  say(std::string(trimmed(fmt::format("{:<8}{} {}", label, short_name(revision), revision.subject))));
                }}),
      search_inputs_hash_(hash_of_search_inputs(variants, request, options.settings)) {}

std::optional<std::vector<VariantResult>> SweepingTester::operator()(const RevisionQuery& query) {
  try {
    throw_if_interrupted();
    if (request_.deadline && Clock::now() >= *request_.deadline) {
      throw OutOfTime();
    }
    const Revision revision = lookup_(query.revision);
    const fs::path step = step_folder(query, revision);
    RunResults run = answer(query, revision, step);
    for (auto& result : run.variants) {
      if (!result.artifacts.empty()) {
        result.artifacts = step / result.artifacts;
      }
    }
    remember(query, run);
    say(describe_step(query, revision, run));
    return std::move(run.variants);
  } catch (const Interrupted&) {
    results_.interrupted = true;
    results_.gaps.emplace_back("the search was interrupted");
  } catch (const OutOfTime& error) {
    results_.gaps.emplace_back(error.what());
  }
  return std::nullopt;
}

RevisionFacts SweepingTester::facts_about(const RevisionId& revision) const {
  const auto found = facts_.find(revision);
  return found == facts_.end() ? RevisionFacts() : found->second;
}

RunResults SweepingTester::answer(const RevisionQuery& query, const Revision& revision, const fs::path& step) {
  if (options_.out.empty()) {
    return build_and_sweep(query, revision, {});
  }
  const fs::path folder = options_.out / step;
  auto run = options_.resume ? finished_step(folder) : std::nullopt;
  if (!run || run->variants.size() != query.variants.size()) {
    remove_run(folder);
    run = build_and_sweep(query, revision, folder);
    if (!has_errors(*run)) {
      write_results(*run, folder);
    }
  }
  if (const auto log = "builds/" + file_name_for(revision) + ".log";
      !request_.recipe.command.empty() && fs::exists(options_.out / log)) {
    facts_[query.revision].build_log = log;
  }
  return std::move(*run);
}

RunResults SweepingTester::build_and_sweep(const RevisionQuery& query, const Revision& revision, const fs::path& step) {
  BuiltRevision built;
  try {
    built = builder_.prepare(revision);
  } catch (const MissingSubmodule& error) {
    // Between the ends it is more likely a commit lost to a forced push than a clone that was never set up.
    if (revision == results_.old_end || revision == results_.new_end) {
      throw;
    }
    return untestable(query, error.what());
  }
  if (!built.log.empty() && !options_.out.empty()) {
    write_file(options_.out / "builds" / (file_name_for(revision) + ".log"),
               read_file_if_present(built.log).value_or(""));
  }
  if (!built.failure.empty()) {
    return untestable(query, built.failure);
  }
  SweepOptions options = with_launches(built.options, query.launches);
  options.out = step;
  options.resume = false;
  options.explain_derived = false;
  if (query.purpose == QueryPurpose::kConfirm || request_.by_code) {
    options.keep_code = Keep::kEverything;
  } else {
    options.keep_code = Keep::kNothing;
    options.dump = Keep::kNothing;
  }
  if (query.purpose == QueryPurpose::kStep) {
    options.recall = [this](const std::string& fingerprint) {
      const auto known = by_fingerprint_.find(fingerprint);
      return known == by_fingerprint_.end() ? std::nullopt : std::optional(known->second);
    };
  }
  std::vector<Variant> asked;
  std::ranges::transform(query.variants, std::back_inserter(asked), [&](std::size_t i) { return variants_[i]; });
  RunResults run = session_.sweep(asked, options);
  if (run.interrupted) {
    throw Interrupted{};
  }
  if (request_.by_code) {
    fingerprint_code(run, step, request_.code_pattern);
  }
  return run;
}

RunResults SweepingTester::untestable(const RevisionQuery& query, const std::string& reason) const {
  RunResults run;
  for (const auto index : query.variants) {
    const Variant& variant = variants_[index];
    run.variants.push_back(
        {.id = variant.id, .suite = variant.suite->name, .params = variant.params, .detail = reason});
  }
  return run;
}

fs::path SweepingTester::step_folder(const RevisionQuery& query, const Revision& revision) {
  Hasher hasher;
  hasher.add(search_inputs_hash_).add(query.revision);
  hasher.add(fmt::format("{} {}", static_cast<int>(query.purpose), query.launches));
  for (const auto index : query.variants) {
    hasher.add(variants_[index].id);
  }
  // A race gets the same query again for the sake of new launches.
  hasher.add(std::to_string(times_asked_[hasher.digest()]++));
  return fs::path("steps") / fmt::format("{}-{}", file_name_for(revision), hasher.digest().substr(0, 12));
}

void SweepingTester::remember(const RevisionQuery& query, const RunResults& run) {
  for (const auto& result : run.variants) {
    if (result.verdict != Verdict::kPass && result.verdict != Verdict::kWrong) {
      by_fingerprint_.erase(result.fingerprint);
    } else if (!result.fingerprint.empty() && query.purpose != QueryPurpose::kRace) {
      VariantResult& kept = by_fingerprint_[result.fingerprint] = result;
      kept.artifacts.clear();
      kept.code.clear();
    }
  }
  if (!run.compilers.empty()) {
    facts_[query.revision].compilers = run.compilers;
  }
  if (!run.system.empty()) {
    results_.system = run.system;
  }
  if (!run.devices.empty()) {
    results_.devices = run.devices;
  }
}

void SweepingTester::say(const std::string& line) const {
  if (request_.on_progress) {
    request_.on_progress(printable(line));
  }
}

}  // namespace kassay
