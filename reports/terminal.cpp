#include "reports/terminal.h"

#include <fmt/color.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include "harness/results/findings.h"
#include "harness/support/locations.h"
#include "harness/support/text.h"

namespace kassay {
namespace {

constexpr std::size_t kMostPrintedGroups = 40;
constexpr std::size_t kMostPrintedLines = 10;

class TerminalSummary {
 public:
  TerminalSummary(const RunResults& run, bool colour) : run_(run), colour_(colour) {}

  std::string render() && {
    add_groups(group_findings(run_));
    add_groups(group_untold(run_));
    add_remarks();
    add_counts();
    return std::move(text_);
  }

 private:
  [[nodiscard]] std::string painted(Verdict verdict, const std::string& words) const {
    const Standing standing = standing_of(verdict, run_.settings.compile_only);
    const auto colour = standing == Standing::kFinding  ? fmt::terminal_color::red
                        : standing == Standing::kUntold ? fmt::terminal_color::yellow
                                                        : fmt::terminal_color::green;
    return colour_ ? fmt::format(fmt::fg(colour) | fmt::emphasis::bold, "{}", words) : words;
  }

  void add_indented(const std::string& lines) { text_ += "  " + replace_all(printable(lines), "\n", "\n    ") + "\n"; }

  void add_groups(const std::vector<FindingGroup>& groups) {
    for (std::size_t i = 0; i < std::min(groups.size(), kMostPrintedGroups); ++i) {
      const FindingGroup& group = groups[i];
      const VariantResult& first = *group.variants.front();
      text_ +=
          fmt::format("\n{} {}: {} ({}{})\n", painted(group.verdict, std::string(name_of(group.verdict))),
                      printable(group.suite), printable(group.signature),
                      counted(std::ssize(group.variants), "variant"), first.change.empty() ? "" : ", " + first.change);
      add_indented(group.condition);
      if (first.detail != group.signature) {
        add_indented(abridged(first.detail, 600));
      }
      if (!first.known.empty()) {
        add_indented("known: " + first.known);
      }
      if (group.verdict != Verdict::kCompiled) {
        add_indented("rerun: " + group.rerun);
      }
    }
    if (groups.size() > kMostPrintedGroups) {
      text_ += fmt::format("\n... and {} more in the report\n", groups.size() - kMostPrintedGroups);
    }
  }

  void add_remarks() {
    std::vector<std::string> lines = run_.gaps;
    lines.insert(lines.end(), run_.notices.begin(), run_.notices.end());
    if (!run_.lost.empty()) {
      lines.push_back(fmt::format("coverage lost: {}, such as {} (now {})", counted(std::ssize(run_.lost), "variant"),
                                  run_.lost[0].id, run_.lost[0].now));
    }
    std::map<std::string, std::int64_t> remarks;
    for (const auto& variant : run_.variants) {
      for (const auto& note : variant.notes) {
        ++remarks[fmt::format("{}: {}", variant.suite, note)];
      }
      remarks["fixed"] += variant.change == "fixed" ? 1 : 0;
      remarks["flaky over recent runs"] += variant.unsteady ? 1 : 0;
      remarks["error creeping up"] += variant.crept_from ? 1 : 0;
    }
    for (const auto& [remark, count] : remarks) {
      if (count > 0 && lines.size() < run_.gaps.size() + kMostPrintedLines) {
        lines.push_back(fmt::format("{} ({})", remark, counted(count, "variant")));
      }
    }
    text_ += lines.empty() ? "" : printable(fmt::format("\n{}\n", fmt::join(lines, "\n")));
  }

  void add_counts() {
    std::vector<std::string> counts;
    for (const auto& [verdict, count] : count_verdicts(run_)) {
      counts.push_back(painted(verdict, fmt::format("{} {}", count, name_of(verdict))));
    }
    text_ += fmt::format("\n{} in {:.1f} s, {} compiled anew{}{}\n", counted(std::ssize(run_.variants), "variant"),
                         run_.seconds, run_.compiles, counts.empty() ? "" : ": ", fmt::join(counts, ", "));
    std::optional<double> weakest;
    for (const auto& variant : run_.variants) {
      weakest = variant.verdict == Verdict::kPass ? std::max(weakest, variant.smallest_error) : weakest;
    }
    if (weakest) {
      text_ += *weakest == 0
                   ? "Every pass was exact: the smallest error would have been seen.\n"
                   : fmt::format("Smallest relative error that every pass would have seen: {:.2g}\n", *weakest);
    }
    text_ += run_.interrupted ? "Interrupted. The same command with --resume continues from here.\n" : "";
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
