#include "references/suggest.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>

namespace kassay {
namespace {

constexpr std::size_t kLongestComparedName = 64;

// Insertions, deletions, changes and swaps of neighbours, ignoring case.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  const auto same = [](unsigned char x, unsigned char y) { return std::tolower(x) == std::tolower(y); };
  std::vector<std::vector<std::size_t>> cost(a.size() + 1, std::vector<std::size_t>(b.size() + 1));
  for (std::size_t i = 0; i <= a.size(); ++i) {
    for (std::size_t j = 0; j <= b.size(); ++j) {
      if (i == 0 || j == 0) {
        cost[i][j] = i + j;
        continue;
      }
      const std::size_t change = cost[i - 1][j - 1] + (same(a[i - 1], b[j - 1]) ? 0 : 1);
      cost[i][j] = std::min({cost[i - 1][j] + 1, cost[i][j - 1] + 1, change});
      if (i > 1 && j > 1 && same(a[i - 1], b[j - 2]) && same(a[i - 2], b[j - 1])) {
        cost[i][j] = std::min(cost[i][j], cost[i - 2][j - 2] + 1);
      }
    }
  }
  return cost[a.size()][b.size()];
}

}  // namespace

std::optional<std::string> nearest_name(std::string_view name, const std::vector<std::string>& candidates) {
  std::optional<std::string> nearest;
  std::size_t best = std::min<std::size_t>((name.size() + 1) / 3, 3) + 1;
  for (const auto& candidate : candidates) {
    if (std::max(name.size(), candidate.size()) > kLongestComparedName) {
      continue;
    }
    if (const auto distance = edit_distance(name, candidate); distance < best) {
      best = distance;
      nearest = candidate;
    }
  }
  return nearest;
}

std::string unknown_name(std::string_view what, std::string_view name, const std::vector<std::string>& candidates) {
  std::string message = fmt::format("unknown {} '{}'", what, name);
  if (const auto nearest = nearest_name(name, candidates)) {
    message += fmt::format("; did you mean '{}'?", *nearest);
  } else if (!candidates.empty() && candidates.size() <= 24) {
    message += fmt::format("; known here: {}", fmt::join(candidates, ", "));
  }
  return message;
}

}  // namespace kassay
