#include "harness/inputs/edges.h"

#include <array>

#include "harness/inputs/random.h"

namespace kassay {
namespace {

// With more, the lines along a short axis would crowd those along a long one.
constexpr std::int64_t kMostLines = 64;
constexpr double kLargestSpike = 16;

// The elements that one reduction covers.
struct Line {
  std::int64_t start;
  std::int64_t step;
  std::int64_t length;

  [[nodiscard]] std::int64_t at(std::int64_t i) const { return start + i * step; }
};

// Lines that run the same way, the last first.
using Direction = std::vector<Line>;

Direction lines_along(const Shape& shape, std::size_t axis) {
  const std::int64_t step = dense_strides(shape)[axis];
  const std::int64_t count = element_count(shape) / shape[axis];
  // Odd, so that the chosen lines do not keep to a few columns.
  const std::int64_t apart = count <= kMostLines ? 1 : (count / kMostLines - 1) | 1;
  Direction lines;
  for (std::int64_t line = count - 1; line >= 0 && std::ssize(lines) < kMostLines; line -= apart) {
    lines.push_back({line / step * step * shape[axis] + line % step, step, shape[axis]});
  }
  return lines;
}

// The shortest first, and the whole tensor last. Where two cross, the later one wins, since it has fewer lines.
std::vector<Direction> directions_of(const Value& value) {
  std::vector<Direction> directions;
  for (std::size_t axis = 0; axis < value.shape.size() && value.size() > 0; ++axis) {
    if (value.shape[axis] > 1) {
      directions.push_back(lines_along(value.shape, axis));
    }
  }
  std::ranges::stable_sort(directions, {}, [](const Direction& lines) { return lines[0].length; });
  if (directions.size() > 1) {
    directions.push_back({{0, 1, value.size()}});
  }
  return directions;
}

// In pairs: the two ends, the two sides of a border that all smaller tiles share, and then in a seeded order those of
// the first and last border of each size of tile.
class Edges {
 public:
  Edges(std::int64_t length, std::uint64_t seed) {
    const auto largest_tile = static_cast<std::int64_t>(std::bit_floor(static_cast<std::uint64_t>(length - 1)));
    std::vector<std::int64_t> borders;
    for (std::int64_t tile = 1; tile <= largest_tile; tile *= 2) {
      for (const std::int64_t border : {tile, (length - 1) / tile * tile}) {
        if (border != largest_tile && std::ranges::count(borders, border) == 0) {
          borders.push_back(border);
        }
      }
    }
    pairs_ = {{length - 1, 0}, {largest_tile - 1, largest_tile}};
    for (std::int64_t i = 0; i < std::ssize(borders); ++i) {
      const std::int64_t border = borders[Scatter(std::ssize(borders), seed)[i]];
      pairs_.push_back({border - 1, border});
    }
  }

  // The places of the largest and the least. An odd slot has those of the slot before it, swapped.
  [[nodiscard]] std::pair<std::int64_t, std::int64_t> at(std::int64_t slot) const {
    const auto& pair = pairs_[slot / 2 % std::ssize(pairs_)];
    return {pair[slot % 2], pair[1 - slot % 2]};
  }

  [[nodiscard]] const std::vector<std::array<std::int64_t, 2>>& pairs() const { return pairs_; }

 private:
  std::vector<std::array<std::int64_t, 2>> pairs_;
};

// Those that tie with the winner get the runner-up's value, unless they are so many that ties are the rule.
template <typename Element, typename Beats>
void move_winner(Array<Element>& elements, const Line& line, std::int64_t place, const Beats& beats) {
  std::int64_t winner = line.at(place);
  for (std::int64_t i = 0; i < line.length; ++i) {
    winner = beats(elements[line.at(i)], elements[winner]) ? line.at(i) : winner;
  }
  std::swap(elements[winner], elements[line.at(place)]);
  const Element best = elements[line.at(place)];
  std::optional<Element> runner_up;
  std::int64_t ties = 0;
  for (std::int64_t i = 0; i < line.length; ++i) {
    const Element element = elements[line.at(i)];
    if (element == best) {
      ++ties;
    } else if (!runner_up || beats(element, *runner_up)) {
      runner_up = element;
    }
  }
  for (std::int64_t i = 0; runner_up && ties > 1 && ties <= line.length / 16 && i < line.length; ++i) {
    if (i != place && elements[line.at(i)] == best) {
      elements[line.at(i)] = *runner_up;
    }
  }
}

template <typename Element>
void move_extremes(Array<Element>& elements, const Direction& lines, int turn, std::uint64_t seed) {
  const Edges edges(lines[0].length, seed);
  std::int64_t slot = turn * std::ssize(lines);
  for (const Line& line : lines) {
    // After the first two pairs, every other is left as drawn, so that inner elements win too.
    if (const std::int64_t pair = slot / 2; pair == 0 || pair % 2 == 1) {
      const auto [of_largest, of_least] = edges.at((pair + 1) / 2 * 2 + slot % 2);
      move_winner(elements, line, of_largest, std::greater<>());
      move_winner(elements, line, of_least, std::less<>());
    }
    ++slot;
  }
}

}  // namespace

std::vector<std::int64_t> edges_of_line(std::int64_t length, std::uint64_t seed) {
  const Edges edges(length, seed);
  std::vector<std::int64_t> places;
  for (const auto& pair : edges.pairs()) {
    for (const std::int64_t place : pair) {
      if (std::ranges::count(places, place) == 0) {
        places.push_back(place);
      }
    }
  }
  return places;
}

// Every tensor's last corner gets its largest spike and its first corner the least, so that they meet in a product.
void plant_spikes(Value& value, std::uint64_t seed, const std::function<double(double)>& fitted) {
  const std::vector<Direction> directions = directions_of(value);
  double size = kLargestSpike;
  for (std::size_t i = 1; i < directions.size(); ++i) {
    size *= 0.75;
  }
  Random random(seed, -1);
  for (const Direction& lines : directions) {
    const Edges edges(lines[0].length, seed);
    for (std::int64_t slot = 0; slot < std::ssize(lines); ++slot) {
      const auto [of_largest, of_least] = edges.at(slot);
      const double spike = size * (1 - random.uniform() / 64);
      value.reals[lines[slot].at(of_largest)] = fitted(spike);
      // A little smaller, so that the largest magnitude is in one place.
      value.reals[lines[slot].at(of_least)] = fitted(-spike * 31 / 32);
    }
    size /= 0.75;
  }
}

void move_extremes_to_edges(Value& value, int turn, std::uint64_t seed) {
  for (const Direction& lines : directions_of(value)) {
    if (value.is_real()) {
      move_extremes(value.reals, lines, turn, seed);
    } else {
      move_extremes(value.integers, lines, turn, seed);
    }
  }
}

}  // namespace kassay
