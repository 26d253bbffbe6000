#include "harness/bisect/bisect.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "harness/bisect/code_diff.h"
#include "harness/bisect/finished_search.h"
#include "harness/bisect/git_graph.h"
#include "harness/results/findings.h"
#include "harness/results/out_folder.h"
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
  add_if(!recipe.repo.empty(), "--old", results.old_end.commit);
  add_if(!recipe.repo.empty(), "--new", results.new_end.commit);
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
  require_placeholder(options.settings);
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
    check_releases(request.releases);
    results.old_end.commit = request.releases.front();
    results.new_end.commit = request.releases.back();
    ReleaseList graph(request.releases);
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
