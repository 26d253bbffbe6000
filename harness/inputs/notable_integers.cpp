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

// What the arg of this number holds in turn, over all further draws.
std::vector<Integer> notable_sequence(const Arg& arg, std::size_t number, bool meets_others, const Draw& draw) {
  const ValueRange range = *value_range(arg);
  const Integer reach = Integer{1} << draw.integer_bits;
  const Integer lowest = truncate_to_integer(range.low);
  const Integer highest = std::min(truncate_to_integer(range.high), highest_of(arg.dtype));
  const Integer low = std::clamp(draw.positive ? 1 : -reach, lowest, highest);
  const Integer high = std::clamp(reach, lowest, highest);
  const std::array<Integer, 5> meeting{low, high, -1, draw.non_zero ? 2 : 0, 1};
  std::vector<Integer> sequence;
  for (std::size_t i = 0; meets_others && i < meeting.size() * meeting.size(); ++i) {
    const std::size_t shift = i / meeting.size();
    sequence.push_back(std::clamp(meeting.at((i + number * shift) % meeting.size()), low, high));
  }
  std::vector<Integer> notable = notable_between(low, high, draw.non_zero);
  if (2 * std::ssize(notable) > element_count(arg.shape)) {
    std::ranges::rotate(notable, notable.begin() + static_cast<std::ptrdiff_t>(number % notable.size()));
    std::ranges::copy(notable, std::back_inserter(sequence));
  }
  return sequence;
}

}  // namespace

std::vector<TensorEdit> remaining_notable_integers(const std::vector<const Arg*>& args, const Draw& draw,
                                                   std::uint64_t seed) {
  std::map<std::string, std::vector<Integer>> sequences;
  std::int64_t longest = 0;
  for (std::size_t i = 0; i < args.size(); ++i) {
    const auto& sequence = sequences[args[i]->name()] = notable_sequence(*args[i], i, args.size() > 1, draw);
    longest = std::max(longest, std::ssize(sequence));
  }
  const std::int64_t size = element_count(args.front()->shape);
  std::vector<TensorEdit> edits;
  for (std::int64_t first = 0; first < longest; first += size) {
    edits.emplace_back([sequences, first, size, places = Scatter(size, seed)](const Arg& arg, Value& value) {
      const auto own = sequences.find(arg.name());
      for (std::int64_t i = 0; own != sequences.end() && i < size && first + i < std::ssize(own->second); ++i) {
        value.integers[places[i]] = own->second[first + i];
      }
    });
  }
  return edits;
}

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
