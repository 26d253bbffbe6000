#include "reports/excerpt.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "harness/support/text.h"

namespace kassay {
namespace {

constexpr std::size_t kMostExcerptBytes = 6000;
constexpr std::size_t kMostExcerptLineBytes = 700;
constexpr std::size_t kMostLinesOfPattern = 8;
constexpr std::size_t kLinesAtEachEnd = 8;

// The positions of the lines that are worth showing, the most telling first.
std::vector<std::size_t> telling_lines(const std::vector<std::string>& lines) {
  static const RE2 kVerdict("^(== |exit status |PASS: |FAIL: |CANNOT RUN|Stopped after)");
  static const RE2 kCause(R"([Aa]ssertion|UNREACHABLE|LLVM ERROR|Check failed|internal compiler error|Pipeline failed|)"
                          R"((?:during \w+|Running) pass|\bfatal\b|Segmentation fault)");
  static const RE2 kError(R"((?i:error)\b|Exception\b|: expected )");
  std::vector<std::size_t> order;
  std::vector<std::size_t> neighbours;
  for (const RE2* pattern : {&kVerdict, &kCause, &kError}) {
    std::size_t taken = 0;
    for (std::size_t i = 0; i < lines.size() && taken < kMostLinesOfPattern; ++i) {
      const auto says_the_same = [&](std::size_t earlier) { return lines[earlier] == lines[i]; };
      if (RE2::PartialMatch(lines[i], *pattern) &&
          (pattern == &kVerdict || std::ranges::none_of(order, says_the_same))) {
        order.push_back(i);
        neighbours.push_back(std::min(i + 1, lines.size() - 1));
        ++taken;
      }
    }
  }
  order.insert(order.end(), neighbours.begin(), neighbours.end());
  for (std::size_t i = 0; i < std::min(kLinesAtEachEnd, lines.size()); ++i) {
    order.insert(order.end(), {lines.size() - 1 - i, i});
  }
  return order;
}

}  // namespace

std::string excerpt_of(const std::string& output) {
  if (output.size() <= kMostExcerptBytes) {
    return output;
  }
  const auto lines = split(output, '\n');
  std::vector<bool> shown(lines.size());
  std::size_t bytes = 0;
  for (const std::size_t i : telling_lines(lines)) {
    const std::size_t size = std::min(lines[i].size(), kMostExcerptLineBytes);
    if (!shown[i] && bytes + size <= kMostExcerptBytes) {
      shown[i] = true;
      bytes += size;
    }
  }
  std::string text;
  std::int64_t gap = 0;
  for (std::size_t i = 0; i < lines.size(); ++i) {
    if (!shown[i]) {
      ++gap;
    }
    if (gap > 0 && (shown[i] || i + 1 == lines.size())) {
      text += fmt::format("[{} left out]\n", counted(std::exchange(gap, 0), "line"));
    }
    if (shown[i]) {
      text += abridged(lines[i], kMostExcerptLineBytes) + "\n";
    }
  }
  return text;
}

}  // namespace kassay
