#include "references/operations/likely_roundings.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace kassay {
namespace {

// One rounding has a deviation of at most 0.58 of its limit, so this is at least 7 deviations of their sum.
constexpr double kLikelyMargin = 4;
// How far a partial sum in another order may stray, in roots of the sum of the squares.
constexpr double kWalkMargin = 6;
// Terms that are closer than this share of one rounding are taken to round alike.
constexpr double kAlikeShare = 1.0 / 16;
// Scaling the terms rounds each of them, and the scale is rounded too.
constexpr double kScalingRoundings = 3;

// Equal terms round the same way, and opposite ones the opposite way. So what adds up at random is each group's net
// count, and this is the root of the sum of their squares. Hashing the groups with random signs keeps that sum.
double size_of_groups(std::span<const double> terms, double spacing) {
  std::array<double, 256> counts{};
  for (const double term : terms) {
    std::uint64_t hash = (static_cast<std::uint64_t>(std::abs(term) / spacing) + 1) * 0x9e3779b97f4a7c15U;
    hash = (hash ^ hash >> 29U) * 0xbf58476d1ce4e5b9U;
    if (term != 0) {
      counts[hash >> 56U] += ((hash >> 55U & 1U) == 0) == (term > 0) ? 1 : -1;
    }
  }
  double squares = 0;
  for (const double count : counts) {
    squares += count * count;
  }
  return std::sqrt(squares);
}

}  // namespace

double likely_roundings(std::span<const double> terms, double step, bool adds_exactly) {
  const auto length = static_cast<double>(terms.size());
  if (std::ssize(terms) < kShortestLikelySum) {
    return length;
  }
  double total = 0;
  double largest_prefix = 0;
  double magnitude = 0;
  double squares = 0;
  for (const double term : terms) {
    total += term;
    largest_prefix = std::max(largest_prefix, std::abs(total));
    magnitude += std::abs(term);
    squares += term * term;
  }
  const double partial = std::min(magnitude, largest_prefix + kWalkMargin * std::sqrt(squares));
  const double spacing = kAlikeShare * step * partial;
  if (!std::isnormal(squares) || !std::isnormal(spacing)) {
    return length;
  }
  // Late in a running mean, the increments change so slowly that runs of length^2 * step of them round alike.
  double roundings = kLikelyMargin * std::sqrt(length) + length * length * step;
  if (!adds_exactly) {
    roundings = std::max(roundings, kLikelyMargin * size_of_groups(terms, spacing));
  }
  return std::min(length, std::min(roundings, length) * partial / magnitude + kScalingRoundings);
}

}  // namespace kassay
