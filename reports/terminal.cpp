#include "reports/terminal.h"

#include <fmt/color.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>
#include <ranges>

#include "harness/results/findings.h"
#include "harness/support/locations.h"
#include "harness/support/text.h"
#include "reports/strength.h"

namespace kassay {
namespace {

constexpr std::size_t kMostPrintedGroups = 40;
constexpr std::size_t kMostPrintedLines = 10;

fmt::terminal_color colour_of(Standing standing) {
  switch (standing) {
    case Standing::kFinding:
      return fmt::terminal_color::red;
    case Standing::kUntold:
      return fmt::terminal_color::yellow;
    case Standing::kFine:
      break;
  }
  return fmt::terminal_color::green;
}

// The number of variants that each holds for.
std::map<std::string, std::int64_t> count_notes(const RunResults& run) {
  std::map<std::string, std::int64_t> counts;
  for (const auto& variant : run.variants) {
    for (const auto& note : variant.notes) {
      ++counts[fmt::format("{}: {}", variant.suite, note)];
    }
  }
  return counts;
}

std::map<std::string, std::int64_t> count_trends(const RunResults& run) {
  std::map<std::string, std::int64_t> counts;
  for (const auto& variant : run.variants) {
    if (variant.change == "fixed") {
      ++counts["fixed"];
    }
    if (variant.unsteady) {
      ++counts["flaky over recent runs"];
    }
    if (variant.crept_from) {
      ++counts["error creeping up"];
    }
    if (!variant.was_precision.empty()) {
      ++counts[fmt::format("{}: fell to a looser precision: met {}, now only {}", variant.suite, variant.was_precision,
                           variant.precision_met)];
    }
  }
  return counts;
}

// A standing fault that has spread to another variant is news.
std::string_view newest_change(const FindingGroup& group) {
  for (const VariantResult* variant : group.variants) {
    if (const auto change = change_of(*variant, group.signature); !change.empty() && change != "same") {
      return change;
    }
  }
  return "same";
}

class TerminalSummary {
 public:
  TerminalSummary(const RunResults& run, bool colour) : run_(run), colour_(colour) {}

  std::string render() && {
    add_groups(group_causes(run_));
    add_groups(group_untold(run_));
    add_notes();
    add_counts();
    add_strengths();
    for (const auto& [suite, line] : not_tried_in(run_)) {
      text_ += printable(fmt::format("Not tried in {}: {}\n", suite, line));
    }
    if (run_.interrupted) {
      text_ += "Interrupted. The same command with --resume continues from here.\n";
    }
    return std::move(text_);
  }

 private:
  [[nodiscard]] std::string painted(Verdict verdict, const std::string& words) const {
    const auto colour = colour_of(standing_of(verdict, run_.settings.compile_only));
    return colour_ ? fmt::format(fmt::fg(colour) | fmt::emphasis::bold, "{}", words) : words;
  }

  void add_indented(const std::string& lines) { text_ += "  " + replace_all(printable(lines), "\n", "\n    ") + "\n"; }

  void add_groups(const std::vector<FindingGroup>& groups) {
    for (std::size_t i = 0; i < std::min(groups.size(), kMostPrintedGroups); ++i) {
      const FindingGroup& group = groups[i];
      const VariantResult& first = *group.variants.front();
      const VariantFault fault = fault_in_group(first, group.signature);
      std::string extent = counted(std::ssize(group.variants), "variant");
      if (!group.other_signatures.empty()) {
        extent += fmt::format(", with {} spellings", group.other_signatures.size() + 1);
      }
      if (!first.change.empty()) {
        extent += fmt::format(", {}", newest_change(group));
      }
      text_ += fmt::format("\n{} {}: {} ({})\n", painted(group.verdict, std::string(name_of(group.verdict))),
                           printable(group.suites()), printable(group.readable()), extent);
      add_indented(group.condition);
      if (fault.detail != group.readable()) {
        add_indented(abridged(fault.detail, 600));
      }
      add_derived_advice(group);
      const auto is_known = [&](const VariantResult* variant) {
        return !fault_in_group(*variant, group.signature).known.empty();
      };
      if (std::ranges::all_of(group.variants, is_known)) {
        add_indented(fmt::format("known: {}", fault.known));
      }
      if (group.verdict != Verdict::kCompiled) {
        add_indented("rerun: " + group.rerun);
      }
    }
    if (groups.size() > kMostPrintedGroups) {
      text_ += fmt::format("\n... and {} more in the report\n", groups.size() - kMostPrintedGroups);
    }
  }

  void add_derived_advice(const FindingGroup& group) {
    const DerivedAdvice advice = advice_on_derived(run_, group.variants);
    if (!advice.where.empty()) {
      add_indented(advice.cause + ". If that is out of contract, give the suite this line:");
      add_indented(advice.where);
    } else if (!advice.cause.empty()) {
      add_indented(advice.cause);
    }
  }

  void add_notes() {
    std::vector<std::string> lines = run_.gaps;
    lines.insert(lines.end(), run_.notices.begin(), run_.notices.end());
    if (!run_.lost.empty()) {
      lines.push_back(fmt::format("coverage lost: {}, such as {} (now {})", counted(std::ssize(run_.lost), "variant"),
                                  run_.lost[0].id, run_.lost[0].now));
    }
    for (const auto count_by_text : {count_trends, count_notes}) {
      for (const auto& [text, count] : count_by_text(run_)) {
        if (lines.size() < run_.gaps.size() + kMostPrintedLines) {
          lines.push_back(fmt::format("{} ({})", text, counted(count, "variant")));
        }
      }
    }
    if (!lines.empty()) {
      text_ += printable(fmt::format("\n{}\n", fmt::join(lines, "\n")));
    }
  }

  void add_counts() {
    std::vector<std::string> counts;
    for (const auto& [verdict, count] : count_verdicts(run_)) {
      counts.push_back(painted(verdict, fmt::format("{} {}", count, name_of(verdict))));
    }
    text_ += fmt::format("\n{} in {:.1f} s, {} compiled anew{}{}\n", counted(std::ssize(run_.variants), "variant"),
                         run_.seconds, run_.compiles, counts.empty() ? "" : ": ", fmt::join(counts, ", "));
  }

  void add_strengths() {
    std::optional<double> weakest;
    for (const auto& variant : run_.variants) {
      if (variant.verdict == Verdict::kPass) {
        weakest = std::max(weakest, variant.smallest_error);
      }
    }
    if (weakest == 0.0) {
      text_ += "Every pass was exact: the smallest error would have been seen.\n";
    } else if (weakest) {
      text_ += fmt::format("Smallest relative error that every pass would have seen: {:.2g}\n", *weakest);
    }
    const auto strengths = strengths_of(run_);
    for (const auto& strength : strengths | std::views::take(kMostPrintedLines)) {
      std::string line = strength.suite + ": " + describe_smallest_errors(strength);
      if (!strength.precision_met.empty()) {
        line += "; precision met: " + strength.precision_met;
      }
      add_indented(line);
    }
    if (strengths.size() > kMostPrintedLines) {
      add_indented(fmt::format("... and {} stronger in the report", strengths.size() - kMostPrintedLines));
    }
  }

  const RunResults& run_;
  bool colour_;
  std::string text_;
};

}  // namespace

std::string render_terminal(const RunResults& run, bool colour) { return TerminalSummary(run, colour).render(); }

bool wants_colour() {
  return isatty(STDOUT_FILENO) != 0 && !environment_value("NO_COLOR") && environment_value("TERM") != "dumb";
}

void print_text(const std::string& text) { std::fwrite(text.data(), 1, text.size(), stdout); }

}  // namespace kassay
