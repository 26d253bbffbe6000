#pragma once

#include <cstdint>

namespace kassay {

// The share of searches that may name the wrong revision because a race stayed hidden.
inline constexpr double kRaceRisk = 0.001;
// Any one lucky pass can mislead a search, so the risk is shared among the 20 steps that a million commits take.
inline constexpr double kRiskOfOnePass = kRaceRisk / 20;
inline constexpr int kMostRaceLaunches = 100'000;

// Launches at revisions where a race was seen.
struct RaceRecord {
  std::int64_t launches = 0;
  std::int64_t failures = 0;
};

// The chance that so many launches all pass though the race is there. Its rate is not known, only sampled, so this
// averages over every rate that the record allows; a rate read off three launches would promise too much.
double chance_of_missing(const RaceRecord& record, std::int64_t clean_launches);
// The fewest that bring that chance down to `risk`, but at most kMostRaceLaunches.
int launches_for_risk(const RaceRecord& record, double risk);
// The fewest that show a race of a known rate, with kRaceRisk of missing it.
int launches_for_rate(double rate);

}  // namespace kassay
