#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <limits>
#include <ranges>
#include <set>

#include "harness/support/text.h"
#include "reports/markup.h"
#include "reports/renderers.h"
#include "reports/strength.h"

namespace kassay {
namespace {

constexpr int kMarkdownItemsPerTopic = 30;
constexpr int kMarkdownOtherSignatures = 8;
constexpr std::size_t kMarkdownLineBytes = 600;
constexpr std::size_t kMarkdownBlockBytes = 2000;
// Each topic, list and table has an equal share, so that no flood of one kind hides another.
constexpr std::size_t kMarkdownSectionBytes = kMarkdownBytes / (kTopicTitles.size() + 5);

// Takes whole pieces until its share is spent, and counts the rest.
class MarkdownSection {
 public:
  explicit MarkdownSection(int most_pieces) : room_(most_pieces) {}

  template <typename Render>
  void add(const Render& render) {
    const std::string piece = room_ > 0 ? render() : "";
    if (room_ > 0 && text_.size() + piece.size() <= kMarkdownSectionBytes) {
      text_ += piece;
      --room_;
    } else {
      room_ = 0;
      ++left_out_;
    }
  }
  [[nodiscard]] std::string under(std::string_view heading) const {
    const auto more = left_out_ == 0 ? "" : fmt::format("\nAnd {} more, in `report.html`.\n", left_out_);
    return text_.empty() && more.empty() ? "" : fmt::format("\n{}{}{}", heading, text_, more);
  }

 private:
  int room_;
  std::int64_t left_out_ = 0;
  std::string text_;
};

std::string markdown_line(std::string_view text) { return markdown_text(abridged(text, kMarkdownLineBytes)); }

std::string markdown_list(std::string_view heading, const std::vector<std::string>& lines) {
  MarkdownSection section(kMarkdownItemsPerTopic);
  for (const auto& line : lines) {
    section.add([&] { return "- " + markdown_line(line) + "\n"; });
  }
  return section.under(heading);
}

std::string markdown_example(const DigestItem& item) {
  if (item.variants.empty()) {
    return "";
  }
  std::string text = "\n";
  if (item.topic != Topic::kKnown && !item.detail.empty()) {
    text += markdown_block(abridged(item.detail, kMarkdownBlockBytes)) + "\n";
  }
  // A command that was cut short would be worse than none.
  if (item.rerun.size() <= kMarkdownBlockBytes) {
    text += markdown_block(item.rerun, "sh");
  }
  return text;
}

std::string markdown_item(const DigestItem& item) {
  std::string text = fmt::format("\n### {}: {}\n\n", markdown_line(qualified_suite(*item.run, item.suite)),
                                 markdown_line(item.headline));
  const auto add_code = [&](std::string_view label, const std::string& value) {
    if (!value.empty()) {
      text += fmt::format("- {} {}\n", label, markdown_code(abridged(value, kMarkdownLineBytes)));
    }
  };
  add_code(counted(item.size(), "variant") + ", such as",
           item.variants.empty() ? item.missing.front() : item.variants.front()->id);
  add_code("message:", item.readable);
  add_code(item.topic == Topic::kUntold ? "cause:" : "signature:", item.signature);
  for (const auto& signature : item.other_signatures | std::views::take(kMarkdownOtherSignatures)) {
    add_code("the same fault also has the signature", signature);
  }
  for (const auto& fact : item.facts) {
    text += "- " + markdown_line(fact) + "\n";
  }
  add_code("to declare it out of contract:", item.where);
  if (item.investigation != nullptr) {
    for (const auto& conclusion : item.investigation->conclusions) {
      text += "- **" + markdown_line(conclusion) + "**\n";
    }
    add_code("repro:", item.investigation->repro);
  }
  return text + markdown_example(item);
}

std::string markdown_counts(const Digest& digest) {
  std::map<std::string, std::map<Verdict, std::int64_t>> counts;
  std::set<Verdict> verdicts;
  for (const auto& run : digest.runs) {
    for (const auto& variant : run.variants) {
      ++counts[qualified_suite(run, variant.suite)][variant.verdict];
      verdicts.insert(variant.verdict);
    }
  }
  std::string heading = "## Verdicts\n\n| suite |";
  std::string rule = "\n|---|";
  for (const Verdict verdict : verdicts) {
    heading += fmt::format(" {} |", name_of(verdict));
    rule += "--:|";
  }
  MarkdownSection table(static_cast<int>(counts.size()));
  for (auto& row : counts) {
    table.add([&] {
      std::string line = "| " + markdown_line(row.first) + " |";
      for (const Verdict verdict : verdicts) {
        line += fmt::format(" {} |", row.second[verdict]);
      }
      return line + "\n";
    });
  }
  return table.under(heading + rule + "\n");
}

std::string markdown_strengths(const Digest& digest) {
  MarkdownSection table(std::numeric_limits<int>::max());
  for (const auto& run : digest.runs) {
    for (const auto& strength : strengths_of(run)) {
      table.add([&] {
        return fmt::format("| {} | {} | {} |\n", markdown_line(qualified_suite(run, strength.suite)),
                           markdown_line(describe_smallest_errors(strength)), markdown_line(strength.precision_met));
      });
    }
  }
  return table.under(
      "## How strong the passes are\n\nThe smallest relative error that every pass would have seen, in each output.\n\n"
      "| suite | `smallest_error` | precision met |\n|---|---|---|\n");
}

}  // namespace

std::string render_markdown(const Digest& digest) {
  std::vector<std::string> runs;
  std::ranges::transform(digest.runs, std::back_inserter(runs), describe_run);
  std::vector<std::string> warnings = digest.gaps;
  warnings.insert(warnings.end(), digest.notices.begin(), digest.notices.end());
  std::string text = "# kassay: " + digest.headline + "\n" + markdown_list("", runs);
  text += markdown_list("## Take note\n\n", warnings);
  std::vector<std::string> not_tried;
  for (const auto& run : digest.runs) {
    for (const auto& [suite, line] : not_tried_in(run)) {
      not_tried.push_back(fmt::format("{}: {}", qualified_suite(run, suite), line));
    }
  }
  std::map<Topic, MarkdownSection> sections;
  for (const auto& item : digest.items) {
    sections.try_emplace(item.topic, kMarkdownItemsPerTopic).first->second.add([&] { return markdown_item(item); });
  }
  for (const auto& [topic, section] : sections) {
    text += section.under(fmt::format("## {}\n", title_of(topic)));
  }
  return text + markdown_counts(digest) + markdown_strengths(digest) + markdown_list("## Not tried\n\n", not_tried);
}

}  // namespace kassay
