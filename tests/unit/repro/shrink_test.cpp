#include "harness/repro/shrink.h"

#include <gtest/gtest.h>

#include <algorithm>

#include "harness/repro/control.h"

namespace kassay {
namespace {

// Answers by a rule, records what it was asked, and runs out of time after `calls`.
template <typename T>
struct RuleProbe {
  std::function<bool(const T&)> fails;
  int calls = 10'000;
  std::vector<T> asked;

  ShrinkTest<T> test() {
    return [this](const std::vector<T>& candidates) -> std::optional<std::vector<bool>> {
      if (calls-- <= 0) {
        return std::nullopt;
      }
      std::vector<bool> answers;
      for (const auto& candidate : candidates) {
        asked.push_back(candidate);
        answers.push_back(fails(candidate));
      }
      return answers;
    };
  }
};

Candidate candidate_of(const char* params) { return {Json::parse(params)}; }

const ShrinkSpace kOneSize{.axes = {{"n", AllowedSizes::kAnySize}}};

TEST(Shrink, FindsTheExactEdgeOfEveryThreshold) {
  for (int edge = 1; edge <= 4096; edge += edge < 70 ? 1 : 97) {
    RuleProbe<Candidate> rule{[edge](const Candidate& candidate) { return candidate.params["n"] >= edge; }};
    EXPECT_EQ(shrink(candidate_of(R"({"n": 4096})"), kOneSize, rule.test()).params["n"], edge);
    EXPECT_LE(rule.asked.size(), 120U) << edge;
  }
}

TEST(Shrink, NeverProbesWhatTheSuiteExcludes) {
  ShrinkSpace space = kOneSize;
  space.allows = [](const Candidate& candidate) { return candidate.params["n"].get<int>() % 16 == 0; };
  RuleProbe<Candidate> rule{[](const Candidate& candidate) { return candidate.params["n"] >= 20; }};
  EXPECT_EQ(shrink(candidate_of(R"({"n": 4096})"), space, rule.test()).params["n"], 32);
  EXPECT_TRUE(std::ranges::all_of(rule.asked, space.allows));
}

TEST(Shrink, KeepsEachAxisWithinItsLatitude) {
  const ShrinkSpace space{.axes = {{"blocks", AllowedSizes::kPowersOfTwo},
                                   {"stages", AllowedSizes::kListed},
                                   {"base", AllowedSizes::kAnySize}},
                          .listed = {Json::parse(R"({"stages": 3})"), Json::parse(R"({"stages": 9})")}};
  RuleProbe<Candidate> rule{[](const Candidate& candidate) { return candidate.params["blocks"][1] >= 5; }};
  const auto start = candidate_of(R"({"blocks": [64, 48], "stages": 5, "base": -64, "fixed": 7})");
  EXPECT_EQ(shrink(start, space, rule.test()).params,
            Json::parse(R"({"blocks": [1, 8], "stages": 3, "base": -1, "fixed": 7})"));
}

TEST(Shrink, MovesSizesThatAreTiedTogether) {
  const ShrinkSpace space{.axes = {{"tile", AllowedSizes::kPowersOfTwo}, {"threads", AllowedSizes::kPowersOfTwo}}};
  RuleProbe<Candidate> rule{[](const Candidate& candidate) {
    return candidate.params["tile"] == 4 * candidate.params["threads"].get<int>() && candidate.params["threads"] >= 32;
  }};
  EXPECT_EQ(shrink(candidate_of(R"({"tile": 1024, "threads": 256})"), space, rule.test()).params["threads"], 32);
}

TEST(Shrink, DropsOnlyFlagsThatAreOfferedAndNotNeeded) {
  RuleProbe<Candidate> rule{[](const Candidate& candidate) { return !candidate.dropped_flags.contains(1); }};
  EXPECT_EQ(shrink({}, {.flags = {0, 1, 3}}, rule.test()).dropped_flags, (std::set<std::size_t>{0, 3}));
}

TEST(Shrink, StillFailsWheneverTimeRunsOut) {
  for (int calls = 0; calls < 12; ++calls) {
    RuleProbe<Candidate> rule{[](const Candidate& candidate) { return candidate.params["n"] >= 777; }, calls};
    EXPECT_TRUE(rule.fails(shrink(candidate_of(R"({"n": 4096})"), kOneSize, rule.test())));
    EXPECT_GE(rule.calls, -1);
  }
}

TEST(ShrinkValues, KeepsJustTheValuesThatMatter) {
  for (std::size_t first = 0; first < 13; ++first) {
    for (std::size_t second = first; second < 13; ++second) {
      RuleProbe<std::vector<bool>> rule{[=](const std::vector<bool>& kept) { return kept[first] && kept[second]; }};
      std::vector<bool> needed(13);
      needed[first] = needed[second] = true;
      EXPECT_EQ(shrink_values(13, 3, rule.test()), needed);
    }
  }
}

TEST(NearbyChanges, PrefersFewAxesThenNearNumbersAndSkipsKnownFailures) {
  const auto at = [](int warps, int base) { return Json{{"warps", warps}, {"base", base}}; };
  const auto changes = nearby_changes(at(1, -64), {at(2, 64), at(1, 64), at(8, -64), at(4, -64)}, {at(2, -64)});
  EXPECT_EQ(Json(changes), Json::parse(R"([{"warps": 4}, {"warps": 8}, {"base": 64}, {"warps": 2, "base": 64}])"));
}

}  // namespace
}  // namespace kassay
