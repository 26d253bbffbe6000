#include <gmock/gmock.h>

#include "harness/bisect/step.h"
#include "tests/unit/bisect/simulation.h"

namespace kassay {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

// One letter a commit: a digit is a state, x cannot be built.
Simulation::World spelled(const std::vector<std::string>& by_variant) {
  return [=](int commit, std::size_t variant, const RevisionQuery&) {
    const char letter = by_variant[variant].at(commit);
    return letter == 'x' ? result_with(Verdict::kError) : result_in_state(letter - '0');
  };
}

std::vector<std::string> blamed_in(SimulatedGraph graph, const std::string& states, SearchOptions options = {},
                                   int old_end = 0) {
  Simulation simulation(spelled({states}));
  simulation.options = options;
  simulation.search(graph, old_end);
  return simulation.blamed();
}

std::vector<std::string> blamed_in_line(const std::string& states, SearchOptions options = {}, int old_end = 0) {
  return blamed_in(SimulatedGraph::linear(static_cast<int>(states.size())), states, options, old_end);
}

// 0 - 1 - 2 - 6 - 7, where 6 merges the branch 3 - 4 - 5 that left at 1.
SimulatedGraph with_one_merge() {
  SimulatedGraph graph;
  graph.parents_of = {{}, {0}, {1}, {1}, {3}, {4}, {2, 5}, {6}};
  return graph;
}

TEST(Search, FindsEveryTransitionBetweenTheEnds) { EXPECT_THAT(blamed_in_line("0001111222"), ElementsAre("3", "7")); }

TEST(Search, StepsAroundRevisionsThatCannotBeBuilt) { EXPECT_THAT(blamed_in_line("0xxxxxx011"), ElementsAre("8")); }

TEST(Search, ListsSuspectsWhereTheyHideTheBoundary) { EXPECT_THAT(blamed_in_line("00xxx111"), ElementsAre("2|3|4|5")); }

TEST(Search, GivesUpOnALongBrokenRunAndKeepsItsRevisionsAsSuspects) {
  auto graph = SimulatedGraph::linear(102);
  Simulation simulation(spelled({"0" + std::string(100, 'x') + "1"}));
  simulation.options.most_untestable = 5;
  ASSERT_EQ(simulation.search(graph).size(), 1);
  EXPECT_EQ(simulation.found.changes[0].suspects.size(), 101);
  EXPECT_EQ(simulation.built.size(), 7);
}

TEST(Search, DoesNotFollowAVariantWhoseEndIsUntestable) { EXPECT_THAT(blamed_in_line("x0011"), IsEmpty()); }

TEST(Search, SeesAFaultThatCameAndWentOnlyWithSamples) {
  EXPECT_THAT(blamed_in_line("0000111000"), IsEmpty());
  EXPECT_THAT(blamed_in_line("0000111000", {.samples = 3}), ElementsAre("4", "7"));
}

TEST(Search, LooksBackForTheLastPassOnRequest) {
  EXPECT_THAT(blamed_in_line("00111111112", {}, 8), ElementsAre("10"));
  EXPECT_THAT(blamed_in_line("00111111112", {.look_back = true}, 8), ElementsAre("2", "10"));
  EXPECT_THAT(blamed_in_line("1112", {.look_back = true}, 2), ElementsAre("3"));
}

TEST(Search, GoesIntoTheBranchThatAMergeBroughtIn) {
  auto graph = with_one_merge();
  Simulation simulation(spelled({"00001111"}));
  const auto& changes = simulation.search(graph);
  EXPECT_THAT(simulation.blamed(), ElementsAre("4"));
  EXPECT_THAT(changes.at(0).via, ElementsAre("6"));
}

TEST(Search, BlamesAMergeWhoseParentsAreBothFine) {
  EXPECT_THAT(blamed_in(with_one_merge(), "00000011"), ElementsAre("6"));
}

TEST(Search, BlamesAMergeThatBringsBackWhatWasFixed) {
  EXPECT_THAT(blamed_in(with_one_merge(), "11011111", {}, 2), ElementsAre("6"));
}

TEST(Search, SuspectsTheMergeWithTheUntestableTipOfItsBranch) {
  EXPECT_THAT(blamed_in(with_one_merge(), "00000x11"), ElementsAre("5|6"));
  EXPECT_THAT(blamed_in(with_one_merge(), "00001xx1"), ElementsAre("4"));
}

TEST(Search, StartsFromAnOldEndOnAMergedBranch) {
  EXPECT_THAT(blamed_in(with_one_merge(), "00100011", {}, 4), ElementsAre("2"));
}

TEST(Search, TriesFavouredCommitsFirstButIsNotMisledByThem) {
  for (const int culprit : {700, 650}) {
    auto graph = SimulatedGraph::linear(1000);
    graph.favoured = {100, 700, 900};
    Simulation simulation([&](int commit, auto, const auto&) { return result_in_state(commit >= culprit ? 1 : 0); });
    simulation.search(graph);
    EXPECT_THAT(simulation.blamed(), ElementsAre(std::to_string(culprit)));
    EXPECT_LE(simulation.built.size(), culprit == 700 ? 5 : 15);
  }
}

TEST(Search, VariantsShareEachQuestionAndUnchangedOnesAreLeftOut) {
  auto graph = SimulatedGraph::linear(8);
  Simulation simulation(spelled({"00000111", "00000000", "22222333"}));
  simulation.variants = 3;
  simulation.search(graph);
  EXPECT_THAT(simulation.blamed(), ElementsAre("5", "5"));
  EXPECT_EQ(simulation.queries.size(), 2 + 3 + 2);
  EXPECT_THAT(simulation.queries.at(2).variants, ElementsAre(0, 2));
}

TEST(Search, AConfirmationOverturnsAStrayTimeout) {
  auto graph = SimulatedGraph::linear(9);
  Simulation simulation([](int commit, auto, const RevisionQuery& query) {
    const bool is_stray = commit == 4 && query.purpose == QueryPurpose::kStep;
    const int state = commit >= 7 ? 1 : 0;
    return is_stray ? result_with(Verdict::kTimeout, "slow") : result_in_state(state);
  });
  simulation.search(graph);
  EXPECT_THAT(simulation.blamed(), ElementsAre("7"));
}

TEST(Search, WhenStoppedItListsWhatIsLeft) {
  auto graph = SimulatedGraph::linear(9);
  Simulation simulation(spelled({"000000111"}));
  simulation.most_questions = 3;
  simulation.search(graph);
  EXPECT_THAT(simulation.blamed(), ElementsAre("5|6|7|8"));
}

TEST(TransitionKinds, FollowTheVerdictsOnBothSides) {
  using enum Verdict;
  EXPECT_EQ(classify_transition(kPass, kCrash), TransitionKind::kRegression);
  EXPECT_EQ(classify_transition(kCompileError, kPass), TransitionKind::kFix);
  EXPECT_EQ(classify_transition(kCompileError, kCompiled), TransitionKind::kFix);
  EXPECT_EQ(classify_transition(kFlaky, kCompileAssert), TransitionKind::kExposed);
  EXPECT_EQ(classify_transition(kCompileAssert, kWrong), TransitionKind::kMasked);
  EXPECT_EQ(classify_transition(kCompiled, kCompileAssert), TransitionKind::kChanged);
  EXPECT_EQ(classify_transition(kWrong, kUnsupported), TransitionKind::kChanged);
  EXPECT_EQ(classify_transition(kUnsupported, kPass), TransitionKind::kChanged);
}

TEST(GitBisectStep, IsLockedToOneSignature) {
  const auto status_of = [](std::vector<VariantResult> variants) {
    return step_outcome({.variants = std::move(variants)}, "fault 1").status;
  };
  EXPECT_EQ(status_of({result_in_state(0), result_with(Verdict::kUnsupported)}), kStepGood);
  EXPECT_EQ(status_of({result_in_state(2), result_in_state(1)}), kStepBad);
  EXPECT_EQ(status_of({result_in_state(0), result_in_state(2)}), kStepSkip);
  EXPECT_EQ(status_of({result_in_state(0), result_with(Verdict::kError)}), kStepSkip);
  EXPECT_EQ(status_of({result_with(Verdict::kUnsupported)}), kStepSkip);
}

}  // namespace
}  // namespace kassay
