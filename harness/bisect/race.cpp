#include "harness/bisect/race.h"

#include <algorithm>
#include <cmath>
#include <ranges>

namespace kassay {

// The beta-binomial probability of no failure, from a uniform prior.
double chance_of_missing(const RaceRecord& record, std::int64_t clean_launches) {
  const auto passes = static_cast<double>(record.launches - record.failures + 1);
  const auto total = static_cast<double>(record.launches + 2);
  const auto clean = static_cast<double>(clean_launches);
  return std::exp(std::lgamma(passes + clean) - std::lgamma(passes) + std::lgamma(total) - std::lgamma(total + clean));
}

int launches_for_risk(const RaceRecord& record, double risk) {
  const auto counts = std::views::iota(1, kMostRaceLaunches);
  const auto enough =
      std::ranges::partition_point(counts, [&](int count) { return chance_of_missing(record, count) > risk; });
  return enough == counts.end() ? kMostRaceLaunches : *enough;
}

int launches_for_rate(double rate) {
  if (rate >= 1) {
    return 1;
  }
  return static_cast<int>(std::min<double>(std::ceil(std::log(kRaceRisk) / std::log1p(-rate)), kMostRaceLaunches));
}

}  // namespace kassay
