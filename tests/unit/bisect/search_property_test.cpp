#include <gmock/gmock.h>

#include <bit>

#include "tests/unit/bisect/simulation.h"

namespace kassay {
namespace {

int pick(std::mt19937& random, int least, int most) { return std::uniform_int_distribution(least, most)(random); }

// Branches fork from anywhere and merge into one another, and in the end all are merged.
SimulatedGraph random_graph(std::mt19937& random) {
  auto graph = SimulatedGraph::linear(1);
  std::vector<int> tips{0};
  const auto any_tip = [&] { return pick(random, 0, static_cast<int>(tips.size()) - 1); };
  for (int left = pick(random, 1, 50); left > 0; --left) {
    const int branch = any_tip();
    const int other = any_tip();
    const int move = pick(random, 0, 9);
    if (move == 0) {
      tips.push_back(graph.add({pick(random, 0, graph.tip())}));
    } else if (move <= 2 && !graph.ancestors({std::to_string(tips[branch])})[tips[other]]) {
      tips[branch] = graph.add({tips[branch], tips[other]});
    } else {
      tips[branch] = graph.add({tips[branch]});
    }
  }
  for (const int tip : std::vector(tips)) {
    if (!graph.ancestors({std::to_string(tips[0])})[tip]) {
      tips[0] = graph.add({tips[0], tip});
    }
  }
  graph.add({tips[0]});
  return graph;
}

// Each state begins at a descendant of the commit that began the one before, and so never recurs.
std::vector<int> random_states(const SimulatedGraph& graph, std::mt19937& random) {
  std::vector<int> states(graph.parents_of.size());
  const int odds = pick(random, 2, 30);
  for (int commit = 1, newest = 0; commit <= graph.tip(); ++commit) {
    for (const int parent : graph.parents_of[commit]) {
      states[commit] = std::max(states[commit], states[parent]);
    }
    if (states[commit] == newest && pick(random, 1, odds) == 1) {
      states[commit] = ++newest;
    }
  }
  return states;
}

std::set<int> random_broken_runs(int tip, std::mt19937& random) {
  std::set<int> broken;
  for (int runs = pick(random, 0, 3); runs > 0; --runs) {
    for (int commit = pick(random, 1, tip), left = pick(random, 1, 6); left > 0 && commit < tip; --left) {
      broken.insert(commit++);
    }
  }
  return broken;
}

// The slow way: every commit whose state is in none of its parents.
std::vector<int> scan_for_culprits(const SimulatedGraph& graph, const std::vector<int>& states) {
  std::vector<int> culprits;
  for (int commit = 1; commit <= graph.tip(); ++commit) {
    if (std::ranges::none_of(graph.parents_of[commit], [&](int parent) { return states[parent] == states[commit]; })) {
      culprits.push_back(commit);
    }
  }
  return culprits;
}

Simulation::World world_of(const std::vector<std::vector<int>>& states, const std::set<int>& broken) {
  return [=](int commit, std::size_t variant, const RevisionQuery&) {
    return broken.contains(commit) ? result_with(Verdict::kError) : result_in_state(states[variant][commit]);
  };
}

TEST(SearchProperty, AgreesWithAScanOverMergesAndSeveralVariants) {
  for (int seed = 0; seed < 1000; ++seed) {
    std::mt19937 random(seed);
    auto graph = random_graph(random);
    const std::vector states{random_states(graph, random), random_states(graph, random)};
    Simulation simulation(world_of(states, {}));
    simulation.variants = states.size();
    std::vector<std::vector<int>> found(states.size());
    for (const auto& change : simulation.search(graph)) {
      ASSERT_THAT(change.suspects, testing::IsEmpty()) << "seed " << seed;
      found[change.variant].push_back(std::stoi(change.after));
    }
    for (std::size_t variant = 0; variant < states.size(); ++variant) {
      ASSERT_EQ(found[variant], scan_for_culprits(graph, states[variant])) << "seed " << seed;
    }
  }
}

TEST(SearchProperty, AgreesWithAScanOverUntestableRuns) {
  for (int seed = 0; seed < 1000; ++seed) {
    std::mt19937 random(seed);
    auto graph = SimulatedGraph::linear(pick(random, 2, 60));
    const auto states = random_states(graph, random);
    const auto broken = random_broken_runs(graph.tip(), random);
    std::vector<std::string> expected;
    std::string since_last;
    for (int commit = 1, last = 0; commit <= graph.tip(); ++commit) {
      since_last += std::to_string(commit) + "|";
      if (!broken.contains(commit)) {
        if (states[commit] != states[last]) {
          expected.push_back(since_last.substr(0, since_last.size() - 1));
        }
        last = commit;
        since_last.clear();
      }
    }
    Simulation simulation(world_of({states}, broken));
    simulation.search(graph);
    ASSERT_EQ(simulation.blamed(), expected) << "seed " << seed;
  }
}

TEST(SearchProperty, WithMergesAndUntestableRunsNoCulpritIsMissedOrMadeUp) {
  for (int seed = 0; seed < 2000; ++seed) {
    std::mt19937 random(seed);
    auto graph = random_graph(random);
    const auto states = random_states(graph, random);
    const auto broken = random_broken_runs(graph.tip(), random);
    const auto is_broken = [&](int commit) { return broken.contains(commit); };
    const auto culprits = scan_for_culprits(graph, states);
    Simulation simulation(world_of({states}, broken));
    std::set<RevisionId> named;
    std::set<RevisionId> suspected;
    for (const auto& change : simulation.search(graph)) {
      if (change.suspects.empty()) {
        ASSERT_THAT(culprits, testing::Contains(std::stoi(change.after))) << "seed " << seed;
        named.insert(change.after);
      }
      suspected.insert(change.suspects.begin(), change.suspects.end());
    }
    for (const int culprit : culprits) {
      const auto id = std::to_string(culprit);
      const bool is_hidden = is_broken(culprit) || std::ranges::any_of(graph.parents_of[culprit], is_broken);
      ASSERT_TRUE(named.contains(id) || (is_hidden && suspected.contains(id))) << "seed " << seed << ", commit " << id;
    }
  }
}

TEST(SearchProperty, OneTransitionCostsALogarithmicNumberOfBuilds) {
  for (const int commits : {2, 3, 4, 5, 16, 17, 33, 100, 1000}) {
    auto graph = SimulatedGraph::linear(commits);
    for (int culprit = 1; culprit < commits; culprit += 1 + commits / 100) {
      Simulation simulation([&](int commit, auto, const auto&) { return result_in_state(commit >= culprit ? 1 : 0); });
      simulation.search(graph);
      ASSERT_THAT(simulation.blamed(), testing::ElementsAre(std::to_string(culprit)));
      ASSERT_LE(simulation.built.size(), std::bit_width(commits - 1U) + 2) << culprit << " of " << commits;
    }
  }
}

enum class RaceEnd { kNever, kFixed, kAsserted };

// How many of 1,000 searches blame exactly the ends of a race that spoils `rate` of the launches in [first, last).
int races_found(double rate, RaceEnd end) {
  int right = 0;
  auto graph = SimulatedGraph::linear(100);
  for (int seed = 0; seed < 1000; ++seed) {
    std::mt19937 random(seed);
    const int first = end == RaceEnd::kFixed ? 0 : pick(random, 1, 98);
    const int last = end == RaceEnd::kNever ? 100 : pick(random, first + 1, 99);
    Simulation simulation([&](int commit, auto, const RevisionQuery& query) {
      if (end == RaceEnd::kAsserted && commit >= last) {
        return result_with(Verdict::kCompileAssert, "assert");
      }
      return launch_race(commit >= first && commit < last ? rate : 0, query.launches, random);
    });
    simulation.search(graph);
    std::vector<std::string> expected{std::to_string(first), std::to_string(last)};
    std::erase_if(expected, [](const std::string& id) { return id == "0" || id == "100"; });
    right += simulation.blamed() == expected ? 1 : 0;
  }
  std::printf("%d of 1000 searches were right\n", right);
  return right;
}

TEST(RaceProperty, FindsWhereARaceBegan) { EXPECT_GE(races_found(0.3, RaceEnd::kNever), 995); }
TEST(RaceProperty, FindsWhereARaceWasFixed) { EXPECT_GE(races_found(0.3, RaceEnd::kFixed), 995); }
TEST(RaceProperty, FindsARaceThatNeitherEndShows) { EXPECT_GE(races_found(0.3, RaceEnd::kAsserted), 995); }
TEST(RaceProperty, TreatsWrongAndFlakyAsOneState) { EXPECT_GE(races_found(0.95, RaceEnd::kNever), 995); }

TEST(RaceProperty, ARarerRaceGetsMoreLaunchesAndNoReusedVerdicts) {
  auto graph = SimulatedGraph::linear(64);
  std::mt19937 random(1);
  Simulation simulation([&](int commit, auto, const RevisionQuery& query) {
    return launch_race(commit >= 40 ? 0.01 : 0, query.launches, random);
  });
  simulation.options.race_rate = 0.01;
  simulation.search(graph);
  EXPECT_THAT(simulation.blamed(), testing::ElementsAre("40"));
  EXPECT_GE(simulation.measurements->confidence("39", 0), 0.999);
  for (const auto& query : simulation.queries) {
    EXPECT_NE(query.purpose, QueryPurpose::kStep);
    EXPECT_GT(query.launches, 600);
  }
}

TEST(RaceOdds, AreWorseThanTheSampledRateSuggests) {
  // One failure in three leaves the rate Beta(2, 3), and so two clean launches have a chance of 3/5 * 4/6.
  EXPECT_NEAR(chance_of_missing({3, 1}, 2), 0.4, 1e-12);
  EXPECT_EQ(launches_for_rate(0.3), 20);
  EXPECT_EQ(launches_for_risk({100'000, 30'000}, kRaceRisk), 20);
  EXPECT_GT(launches_for_risk({10, 3}, kRaceRisk), 30);
}

}  // namespace
}  // namespace kassay
