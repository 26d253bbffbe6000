#include <fmt/format.h>

#include <algorithm>

#include "harness/support/text.h"
#include "reports/bisect_report.h"
#include "reports/bisect_wording.h"

namespace kassay {
namespace {

constexpr std::size_t kTerminalDiffLines = 16;

std::string terminal_timeline(const std::vector<TimelineRow>& rows) {
  std::vector<std::string> lines(rows.size());
  for (const auto column : {&TimelineRow::revision, &TimelineRow::date, &TimelineRow::verdicts, &TimelineRow::mark,
                            &TimelineRow::subject}) {
    std::size_t width = 0;
    for (const auto& row : rows) {
      width = std::max(width, (row.*column).size());
    }
    for (std::size_t i = 0; i < rows.size() && width > 0; ++i) {
      lines[i] += fmt::format("{:<{}}", rows[i].*column, width + 2);
    }
  }
  std::string text;
  for (const auto& line : lines) {
    text += fmt::format("  {}\n", trimmed(line));
  }
  return text;
}

std::string terminal_transition(const BisectResults& results, const Transition& transition) {
  std::string text = "\n" + transition_headline(transition) + "\n";
  for (const auto& [label, value] : transition_facts(results, transition)) {
    text += fmt::format("  {:<12}{}\n", label, value);
  }
  for (const auto& note : transition.notes) {
    text += fmt::format("  {}\n", note);
  }
  if (!transition.diff.empty()) {
    text += fmt::format("  Generated code of {}:\n", transition.diff_variant);
    for (const auto& line : split(diff_excerpt(transition, kTerminalDiffLines), '\n')) {
      text += fmt::format("    {}\n", line);
    }
  }
  return text;
}

}  // namespace

std::string render_bisect_terminal(const BisectResults& results) {
  std::string text = bisect_headline(results) + "\n";
  for (const auto& gap : results.gaps) {
    text += fmt::format("Incomplete: {}\n", gap);
  }
  for (const auto& note : results.notes) {
    text += note + "\n";
  }
  text += "\n" + terminal_timeline(timeline_rows(results));
  for (const auto& transition : results.transitions) {
    text += terminal_transition(results, transition);
  }
  return printable(fmt::format("{}\nRepeat with: {}\n", text, results.command));
}

}  // namespace kassay
