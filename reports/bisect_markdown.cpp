#include <fmt/format.h>

#include "reports/bisect_report.h"
#include "reports/bisect_wording.h"
#include "reports/markup.h"

namespace kassay {
namespace {

constexpr std::size_t kMarkdownDiffLines = 200;

std::string markdown_bullets(const std::vector<std::string>& lines, std::string_view opening = "") {
  std::string text;
  for (const auto& line : lines) {
    text += fmt::format("- {}{}\n", opening, markdown_text(line));
  }
  return text;
}

std::string markdown_transition(const BisectResults& results, const Transition& transition) {
  std::string text = fmt::format("\n## {}\n\n", markdown_text(transition_headline(transition)));
  for (const auto& [label, value] : transition_facts(results, transition)) {
    text += fmt::format("- {}: {}\n", label, markdown_code(value));
  }
  text += markdown_bullets(transition.notes);
  if (!transition.diff.empty()) {
    text += fmt::format("\nGenerated code of {}:\n\n{}", markdown_code(transition.diff_variant),
                        markdown_block(diff_excerpt(transition, kMarkdownDiffLines), "diff"));
  }
  return text;
}

}  // namespace

std::string render_bisect_markdown(const BisectResults& results) {
  std::string text = fmt::format("# {}\n\n", markdown_text(bisect_headline(results)));
  text += markdown_bullets(results.gaps, "**Incomplete:** ") + markdown_bullets(results.notes);
  if (!text.ends_with("\n\n")) {
    text += "\n";
  }
  text += "| revision | date | verdict | change | subject |\n|---|---|---|---|---|\n";
  for (const auto& row : timeline_rows(results)) {
    text += fmt::format("| {} | {} | {} | {} | {} |\n", markdown_text(row.revision), markdown_text(row.date),
                        row.verdicts, row.mark, markdown_text(row.subject));
  }
  for (const auto& transition : results.transitions) {
    text += markdown_transition(results, transition);
  }
  return text + "\n## Repeat the search\n\n" + markdown_block(results.command, "sh");
}

}  // namespace kassay
