#include "harness/bisect/bisect.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <re2/re2.h>

#include <algorithm>
#include <set>

#include "harness/bisect/code_diff.h"
#include "harness/bisect/finished_search.h"
#include "harness/bisect/git_graph.h"
#include "harness/results/findings.h"
#include "harness/results/out_folder.h"
#include "harness/suite/reference.h"
#include "harness/support/text.h"

namespace kassay {
namespace {

void check_releases(const std::vector<std::string>& releases) {
  if (releases.size() < 2) {
    throw UsageError("--releases needs at least two, oldest first");
  }
  std::set<std::string> seen;
  for (const auto& release : releases) {
    if (release.empty() || !seen.insert(release).second) {
      throw UsageError(fmt::format("--releases has an empty or repeated name: '{}'", release));
    }
  }
}

// The release as the index spells it, since 3.7 means 3.7.0.
std::string listed_release(const std::string& version, const std::vector<std::string>& releases,
                           const std::string& package) {
  const bool is_version = RE2::FullMatch(version, R"(\d+(\.\d+)*(\.post\d+)?)");
  for (const auto& release : releases) {
    if (release == version ||
        (is_version && !is_newer_release(release, version) && !is_newer_release(version, release))) {
      return release;
    }
  }
  throw UsageError(fmt::format("{} has no release '{}' for this Python. pip lists {}", package, printable(version),
                               fmt::join(releases, ", ")));
}

// All the releases, since looking back goes on before the old end.
std::vector<std::string> find_releases(const BisectRequest& request, const SweepOptions& options,
                                       BisectResults& results) {
  if (!request.releases.empty() || request.recipe.package.empty()) {
    check_releases(request.releases);
    results.old_end.commit = request.releases.front();
    results.new_end.commit = request.releases.back();
    return request.releases;
  }
  auto releases = RevisionBuilder(request.recipe, options).releases();
  results.old_end.commit = listed_release(request.old_end, releases, request.recipe.package);
  results.new_end.commit = listed_release(request.new_end, releases, request.recipe.package);
  if (!is_newer_release(results.new_end.commit, results.old_end.commit)) {
    throw UsageError(fmt::format("--new {} is not newer than --old {}. The search finds fixes as well", request.new_end,
                                 request.old_end));
  }
  return releases;
}

void find_ends(GitGraph& graph, const BisectRequest& request, BisectResults& results) {
  const auto old_end = graph.repository().resolve(request.old_end);
  const auto new_end = graph.repository().resolve(request.new_end);
  const auto base = graph.merge_base(old_end, new_end);
  if (old_end == new_end) {
    throw UsageError(fmt::format("{} and {} are the same commit", request.old_end, request.new_end));
  }
  if (!base) {
    throw UsageError(fmt::format("{} and {} have no history in common", request.old_end, request.new_end));
  }
  if (base == new_end) {
    throw UsageError(fmt::format("{} is older than {}: swap --old and --new. The search finds fixes as well",
                                 request.new_end, request.old_end));
  }
  // A clone that is cut short should say so before anything is built.
  graph.range({*base}, new_end);
  results.old_end = graph.revision(old_end);
  results.new_end = graph.revision(new_end);
  if (results.settings.bundle.empty() && graph.uses_lfs(new_end)) {
    results.notes.emplace_back("Files kept in Git LFS are exported as their pointers.");
  }
}

std::string repeat_command(const BisectRequest& request, const BisectResults& results) {
  std::vector<std::string> words{"kassay", "bisect"};
  std::ranges::transform(results.suites, std::back_inserter(words), &SuiteInfo::file);
  // A test file has many suites.
  words.erase(std::ranges::unique(words).begin(), words.end());
  const auto add_if = [&](bool wanted, const char* option, const auto& value) {
    if (wanted) {
      words.insert(words.end(), {option, fmt::format("{}", value)});
    }
  };
  const BuildRecipe& recipe = request.recipe;
  add_if(!request.releases.empty(), "--releases", fmt::format("{}", fmt::join(request.releases, ",")));
  add_if(!recipe.repo.empty(), "--repo", recipe.repo);
  add_if(!recipe.package.empty(), "--pip", recipe.package);
  add_if(request.releases.empty(), "--old", results.old_end.commit);
  add_if(request.releases.empty(), "--new", results.new_end.commit);
  add_if(!recipe.command.empty(), "--build", recipe.command);
  add_if(recipe.timeout != BuildRecipe().timeout, "--build-timeout", recipe.timeout);
  for (const auto& [path, clone] : recipe.submodules) {
    add_if(true, "--submodule", fmt::format("{}={}", path, clone));
  }
  for (const auto& path : request.paths) {
    add_if(true, "--path", path);
  }
  const SearchOptions defaults;
  add_if(request.search.samples != defaults.samples, "--samples", request.search.samples);
  add_if(request.search.race_rate != defaults.race_rate, "--race-rate", request.search.race_rate);
  add_if(request.search.most_untestable != defaults.most_untestable, "--max-untestable",
         request.search.most_untestable);
  if (recipe.clean) {
    words.emplace_back("--clean");
  }
  if (request.search.look_back) {
    words.emplace_back("--look-back");
  }
  if (request.by_code) {
    words.emplace_back("--code");
  }
  add_if(!request.code_pattern.empty(), "--code-matching", request.code_pattern);
  for (const auto& condition : request.only) {
    add_if(true, "--only", condition);
  }
  std::ranges::copy(settings_arguments(results.settings), std::back_inserter(words));
  return shell_join(words);
}

void search_and_record(Session& session, RevisionGraph& graph, const RevisionLookup& lookup,
                       const std::vector<Variant>& variants, const BisectRequest& request, const SweepOptions& options,
                       BisectResults& results) {
  SweepingTester tester(session, variants, request, options, lookup, results);
  Measurements measurements(std::ref(tester), {options.settings.launches, options.settings.compile_only},
                            request.search.race_rate);
  const SearchResult found = search_revisions(graph, measurements, variants.size(), results.old_end.commit,
                                              results.new_end.commit, request.search);
  if (!measurements.stopped()) {
    tester.finish();
  }
  const FinishedSearch search{variants, request, found, measurements, tester, lookup};
  results.revisions = static_cast<std::int64_t>(found.chain_size);
  results.timeline = timeline_of(search);
  results.transitions = transitions_of(search);
  for (auto& transition : results.transitions) {
    add_code_diff(transition, options.out);
  }
  add_search_notes(search, results);
}

}  // namespace

BisectResults bisect(Session& session, const std::vector<Variant>& variants, const BisectRequest& request,
                     const SweepOptions& options) {
  const auto start = Clock::now();
  if (request.recipe.package.empty()) {
    require_placeholder(options.settings);
  }
  if (!options.settings.compile_only) {
    require_references(variants);
  }
  if (!options.out.empty()) {
    check_out_folder(options.out);
  }
  BisectResults results{.started = utc_now(), .settings = options.settings, .recipe = request.recipe};
  for (const auto& variant : variants) {
    const Suite& suite = *variant.suite;
    if (std::ranges::find(results.suites, suite.name, &SuiteInfo::name) == results.suites.end()) {
      results.suites.push_back({suite.name, suite.file, suite.kernel.toolchain});
    }
    results.params[variant.id] = variant.params;
  }
  if (request.recipe.repo.empty()) {
    ReleaseList graph(find_releases(request, options, results));
    search_and_record(
        session, graph, [](const RevisionId& id) { return Revision{id}; }, variants, request, options, results);
  } else {
    GitGraph graph(request.recipe, request.paths);
    find_ends(graph, request, results);
    search_and_record(
        session, graph, [&](const RevisionId& id) { return graph.revision(id); }, variants, request, options, results);
  }
  results.command = repeat_command(request, results);
  results.seconds = seconds_since(start);
  return results;
}

}  // namespace kassay
