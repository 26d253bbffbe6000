#pragma once

#include <algorithm>
#include <functional>
#include <random>
#include <set>
#include <string>
#include <vector>

#include "harness/bisect/search.h"

namespace kassay {

// Commits numbered so that parents come before their children.
class SimulatedGraph : public RevisionGraph {
 public:
  static SimulatedGraph linear(int commits) {
    SimulatedGraph graph;
    for (int i = 0; i < commits; ++i) {
      graph.add(i == 0 ? std::vector<int>() : std::vector{i - 1});
    }
    return graph;
  }

  int add(std::vector<int> parents) {
    parents_of.push_back(std::move(parents));
    return tip();
  }
  [[nodiscard]] int tip() const { return static_cast<int>(parents_of.size()) - 1; }

  // With the commits themselves.
  [[nodiscard]] std::vector<char> ancestors(const std::vector<RevisionId>& commits) const {
    std::vector<char> reached(parents_of.size());
    for (const auto& commit : commits) {
      reached[std::stoi(commit)] = 1;
    }
    for (int commit = tip(); commit >= 0; --commit) {
      for (const int parent : parents_of[commit]) {
        reached[parent] |= reached[commit];
      }
    }
    return reached;
  }

  std::vector<RevisionId> parents(const RevisionId& revision) override {
    std::vector<RevisionId> ids;
    for (const int parent : parents_of[std::stoi(revision)]) {
      ids.push_back(std::to_string(parent));
    }
    return ids;
  }
  std::optional<RevisionId> merge_base(const RevisionId& one, const RevisionId& other) override {
    const auto left = ancestors({one});
    const auto right = ancestors({other});
    for (int commit = tip(); commit >= 0; --commit) {
      if (left[commit] && right[commit]) {
        return std::to_string(commit);
      }
    }
    return std::nullopt;
  }
  std::vector<RevisionId> range(const std::vector<RevisionId>& hidden, const RevisionId& top) override {
    const auto excluded = ancestors(hidden);
    const auto included = ancestors({top});
    std::vector<RevisionId> ids;
    for (int commit = 0; commit <= tip(); ++commit) {
      if (included[commit] && !excluded[commit]) {
        ids.push_back(std::to_string(commit));
      }
    }
    return ids;
  }
  bool is_favoured(const RevisionId& /*parent*/, const RevisionId& child) override {
    return favoured.contains(std::stoi(child));
  }

  std::vector<std::vector<int>> parents_of;
  std::set<int> favoured;
};

inline VariantResult result_with(Verdict verdict, const std::string& signature = "") {
  return {.verdict = verdict, .signature = signature};
}

// State 0 passes, and each other is a fault with a signature of its own.
inline VariantResult result_in_state(int state) {
  return state == 0 ? result_with(Verdict::kPass) : result_with(Verdict::kWrong, "fault " + std::to_string(state));
}

inline VariantResult launch_race(double rate, int launches, std::mt19937& random) {
  const int failures = std::binomial_distribution(launches, rate)(random);
  VariantResult result = result_with(Verdict::kPass);
  if (failures > 0) {
    result = result_with(failures == launches ? Verdict::kWrong : Verdict::kFlaky, "race");
  }
  result.launches = launches;
  result.failed_launches = failures;
  return result;
}

// A search whose tester is a function, with a record of what it asked.
struct Simulation {
  using World = std::function<VariantResult(int commit, std::size_t variant, const RevisionQuery&)>;

  explicit Simulation(World answers) : world(std::move(answers)) {}

  const std::vector<Change>& search(SimulatedGraph& graph, int old_end = 0) {
    measurements.emplace([this](const RevisionQuery& query) { return answer(query); }, MeasuringRules(),
                         options.race_rate);
    found =
        search_revisions(graph, *measurements, variants, std::to_string(old_end), std::to_string(graph.tip()), options);
    return found.changes;
  }

  std::optional<std::vector<VariantResult>> answer(const RevisionQuery& query) {
    if (queries.size() == most_questions) {
      return std::nullopt;
    }
    queries.push_back(query);
    built.insert(query.revision);
    std::vector<VariantResult> results;
    results.reserve(query.variants.size());
    for (const auto variant : query.variants) {
      results.push_back(world(std::stoi(query.revision), variant, query));
    }
    return results;
  }

  // "7" for a culprit, "5|6|7" for suspects.
  [[nodiscard]] std::vector<std::string> blamed() const {
    std::vector<std::string> names;
    for (const auto& change : found.changes) {
      names.push_back(change.suspects.empty() ? change.after : "");
      for (const auto& suspect : change.suspects) {
        names.back() += (names.back().empty() ? "" : "|") + suspect;
      }
    }
    return names;
  }

  World world;
  std::size_t variants = 1;
  std::size_t most_questions = 1'000'000;
  SearchOptions options;
  std::vector<RevisionQuery> queries;
  std::set<RevisionId> built;
  std::optional<Measurements> measurements;
  SearchResult found;
};

}  // namespace kassay
