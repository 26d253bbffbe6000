#include "harness/inputs/notable_integers.h"

#include "harness/inputs/random.h"

namespace kassay {
namespace {

// A tensor of one element is left as drawn after so many turns.
constexpr int kTurnsOfOneElement = 6;

// The likeliest to show a fault first.
std::vector<Integer> notable_between(Integer low, Integer high, bool avoid_zero) {
  std::vector<Integer> candidates{high, low, high - 1, low + 1, 0};
  for (int bit = 63; bit >= 0; --bit) {
    const Integer power = Integer{1} << bit;
    candidates.insert(candidates.end(), {power, power - 1, power + 1, -power, -power - 1, -power + 1});
  }
  std::vector<Integer> notable;
  for (const Integer x : candidates) {
    if (x >= low && x <= high && (x != 0 || !avoid_zero) && std::ranges::count(notable, x) == 0) {
      notable.push_back(x);
    }
  }
  return notable;
}

}  // namespace

void plant_notable_integers(Value& value, Integer low, Integer high, bool avoid_zero, int turn, std::uint64_t seed) {
  const std::vector<Integer> notable = notable_between(low, high, avoid_zero);
  const std::int64_t room = (value.size() + (turn < kTurnsOfOneElement ? 1 : 0)) / 2;
  const std::int64_t count = std::min(room, std::ssize(notable));
  if (count == 0) {
    return;
  }
  // With room enough, the two limits are there on every turn.
  const std::int64_t fixed = count >= 4 ? 2 : 0;
  const Scatter places(value.size(), seed);
  for (std::int64_t i = 0; i < count; ++i) {
    const std::int64_t in_turn = fixed + (turn * (count - fixed) + i - fixed) % (std::ssize(notable) - fixed);
    value.integers[places[i]] = notable[i < fixed ? i : in_turn];
  }
}

}  // namespace kassay
