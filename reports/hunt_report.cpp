#include "reports/hunt_report.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "harness/results/out_folder.h"
#include "harness/results/signature.h"
#include "harness/support/text.h"
#include "reports/markup.h"

namespace kassay {
namespace {

// A heading with its lines.
using HuntSection = std::pair<std::string, std::vector<std::string>>;

HuntSection cause_section(const HuntCause& cause, const fs::path& out) {
  std::string heading = fmt::format("{} {}: {} ({})", name_of(cause.result.verdict), cause.name, cause.result.signature,
                                    counted(cause.programs, "program"));
  if (!cause.result.known.empty()) {
    return {heading, {"known issue: " + cause.result.known}};
  }
  if (!cause.is_new) {
    return {heading, {"not new: " + (out / cause.suite).lexically_normal().string()}};
  }
  std::vector<std::string> lines;
  if (cause.guessed) {
    lines.push_back(fmt::format("not reduced, so it may be another cause again; its constructs: {}",
                                fmt::join(cause.detailed_constructs, ", ")));
  } else if (cause.constructs.empty() && !cause.reduced) {
    lines.emplace_back(names_its_cause(cause.result) ? "not reduced"
                                                     : "not reduced, so these programs may have several causes");
    lines.push_back(fmt::format("to try them again: --number {}", fmt::join(cause.numbers, ",")));
  } else {
    lines.push_back(fmt::format(
        "{} to {}: {}", cause.reduced ? "reduced" : "partly reduced", counted(cause.lines, "line"),
        cause.constructs.empty() ? "a plain copy" : fmt::to_string(fmt::join(cause.detailed_constructs, ", "))));
  }
  std::string blame = "layer " + cause.layer;
  for (const auto& [name, value] :
       {std::pair{"pass", cause.pass}, {"workaround", cause.workaround}, {"fixed in", cause.fixed_in}}) {
    blame += value.empty() ? "" : fmt::format(", {} {}", name, value);
  }
  lines.push_back(blame);
  lines.push_back("suite: " + (out / cause.suite).string());
  if (cause.report.empty() && cause.result.verdict == Verdict::kTimeout) {
    lines.emplace_back("no report, since each try takes a whole --timeout: give a shorter one, or a larger --budget");
  } else if (cause.report.empty() && cause.is_elusive) {
    lines.push_back(fmt::format("no report, since the suite did not show the fault again; it was seen with --number {}",
                                fmt::join(cause.numbers, ",")));
  } else if (cause.report.empty()) {
    lines.emplace_back("no report yet: --resume writes it, if --seconds leaves time");
  } else {
    lines.push_back(
        fmt::format("report{}: {}", cause.confirmed ? "" : ", not confirmed", (out / cause.report).string()));
  }
  return {heading, lines};
}

HuntSection coverage_section(const HuntCoverage& coverage) {
  HuntSection section{"Coverage", {counted(std::ssize(coverage.constructs), "pair") + " of a construct and a dtype"}};
  std::vector<std::string> idle;
  for (const auto& [pass, changed] : coverage.passes) {
    if (changed == 0) {
      idle.push_back(pass);
    }
  }
  if (coverage.measured > 0) {
    section.second.push_back(fmt::format("{} of {} optional passes changed some of the {} that were watched",
                                         coverage.passes.size() - idle.size(), coverage.passes.size(),
                                         counted(coverage.measured, "program")));
  }
  if (!idle.empty()) {
    section.second.push_back(fmt::format("these changed none: {}", fmt::join(idle, ", ")));
  }
  return section;
}

std::vector<HuntSection> hunt_sections(const HuntResults& hunt, const fs::path& out) {
  std::vector<HuntSection> sections;
  for (const HuntCause& cause : hunt.causes) {
    if (cause.programs > 0) {
      sections.push_back(cause_section(cause, out));
    }
  }
  if (!hunt.waiting.empty()) {
    sections.push_back(
        {counted(std::ssize(hunt.waiting), "failure") + " with no cause yet", {"--resume goes on with them"}});
  }
  if (const auto unmet = std::ranges::count(hunt.causes, 0, &HuntCause::programs); unmet > 0) {
    sections.push_back({counted(unmet, "cause") + " of the baseline not met", {"see `not_met` in hunt.json"}});
  }
  if (!hunt.fixed.empty()) {
    sections.emplace_back("Fixed since the baseline", hunt.fixed);
  }
  if (!hunt.refusals.empty()) {
    auto& lines = sections.emplace_back("Refused, which is no finding", std::vector<std::string>()).second;
    for (const auto& [message, count] : hunt.refusals) {
      lines.push_back(fmt::format("{} ({})", message, counted(count, "program")));
    }
  }
  if (!hunt.gaps.empty()) {
    sections.emplace_back("Could not tell", hunt.gaps);
  }
  sections.push_back(coverage_section(hunt.coverage));
  return sections;
}

std::string hunt_totals(const HuntResults& hunt) {
  std::vector<std::string> counts;
  counts.reserve(hunt.counts.size());
  for (const auto& [verdict, count] : hunt.counts) {
    counts.push_back(fmt::format("{} {}", count, name_of(verdict)));
  }
  const auto causes = std::ranges::count_if(hunt.causes, [](const HuntCause& cause) { return cause.programs > 0; });
  return fmt::format("{} in {} for {}{}, seed {}, in {:.0f} s: {}", counted(causes, "cause"),
                     counted(hunt.programs, "program"), hunt.toolchain,
                     hunt.compilers.empty() ? "" : " (" + hunt.compilers.front().version + ")", hunt.settings.seed,
                     hunt.seconds, fmt::join(counts, ", "));
}

}  // namespace

std::string report_hunt(const HuntResults& hunt, const fs::path& out) {
  std::string markdown = fmt::format("# kassay: {}\n", markdown_text(hunt_totals(hunt)));
  for (const auto& [heading, lines] : hunt_sections(hunt, "")) {
    markdown += fmt::format("\n## {}\n\n", markdown_text(heading));
    for (const std::string& line : lines) {
      markdown += fmt::format("- {}\n", markdown_text(line));
    }
  }
  write_out_file(out / "summary.md", markdown);
  std::string text;
  for (const auto& [heading, lines] : hunt_sections(hunt, out)) {
    text += fmt::format("{}\n  {}\n", heading, fmt::join(lines, "\n  "));
  }
  return printable(fmt::format("{}\n{}\nResults: {}\n", text, hunt_totals(hunt), (out / "hunt.json").string()));
}

}  // namespace kassay
