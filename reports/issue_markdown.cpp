#include "reports/issue_markdown.h"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "harness/support/text.h"
#include "reports/issue_parts.h"
#include "reports/markup.h"

namespace kassay {
namespace {

struct IssueSection {
  const char* heading;
  std::vector<std::string (*)(const ReproReport&)> parts;
};

std::vector<IssueSection> issue_form(const std::string& toolchain) {
  if (toolchain == "tilelang") {
    return {{"What version of TileLang are you using?", {issue_version}},
            {"System information", {issue_environment}},
            {"Problem description", {issue_symptom, issue_history}},
            {"Reproducible example code", {issue_program}},
            {"Traceback", {issue_output}},
            {"Expected behavior", {issue_expectation}},
            {"Additional context", {issue_evidence}}};
  }
  if (toolchain == "triton") {
    return {{"Describe the bug",
             {issue_symptom, issue_expectation, issue_history, issue_program, issue_output, issue_evidence}},
            {"Environment details", {issue_environment}}};
  }
  if (toolchain == "helion") {
    return {{"Describe the bug", {issue_symptom, issue_history}},
            {"To Reproduce", {issue_program, issue_output}},
            {"Expected behavior", {issue_expectation}},
            {"Versions", {issue_environment}},
            {"Additional context", {issue_evidence}}};
  }
  return {{"Description", {issue_symptom, issue_expectation}},
          {"Versions", {issue_history}},
          {"Environment", {issue_environment}},
          {"Program", {issue_program}},
          {"Output", {issue_output}},
          {"Other checks", {issue_evidence}}};
}

std::string issue_title(const ReproReport& report) {
  const auto what = report.verdict == Verdict::kWrong           ? "Wrong result"
                    : report.verdict == Verdict::kFlaky         ? "Intermittent wrong result"
                    : report.verdict == Verdict::kCrash         ? "Crash"
                    : report.verdict == Verdict::kTimeout       ? "Hang"
                    : report.verdict == Verdict::kCompileAssert ? "Assertion while compiling"
                                                                : "Compile error";
  return fmt::format("# {}{} in {}: {}\n\n", report.toolchain == "tilelang" ? "[BUG] " : "", what,
                     markdown_text(report.suite), markdown_code(abridged(report.signature, 140)));
}

// What the reader must know before anything else.
std::string issue_warnings(const ReproReport& report) {
  std::string text;
  if (!report.confirmed) {
    const bool ran = report.bad_run && report.bad_run->status == 0;
    text += fmt::format("> **{}:** {}.\n\n", ran ? "Not confirmed" : "Not run", markdown_text(report.trouble));
  }
  const auto blaming = std::ranges::find_if(report.evidence, &ReproEvidence::blames_kernel);
  const auto elsewhere = std::ranges::find_if(report.evidence, &ReproEvidence::fails_without_compiler);
  const bool passes_elsewhere = report.good_run && report.good_run->status == 0;
  if (blaming != report.evidence.end()) {
    text += fmt::format(
        "> **The kernel itself has a fault.** {} reported it. Fix that before blaming the compiler.\n\n{}\n",
        markdown_text(blaming->check), markdown_block(blaming->output));
  } else if (elsewhere != report.evidence.end() && !passes_elsewhere) {
    text += fmt::format("> **The fault is probably the kernel's own:** it is there without this compiler too ({}).\n\n",
                        markdown_text(elsewhere->check));
  } else if (report.confirmed && !report.control_passed && !passes_elsewhere) {
    text += "> **No control passes,** so nothing shows yet that the fault is the compiler's and not the kernel's.\n\n";
  }
  return text;
}

}  // namespace

std::string render_issue(const ReproReport& report) {
  std::string text = issue_title(report) + issue_warnings(report);
  for (const auto& section : issue_form(report.toolchain)) {
    std::string body;
    for (const auto part : section.parts) {
      const auto paragraphs = part(report);
      body += paragraphs.empty() ? "" : fmt::format("{}\n\n", trimmed(paragraphs));
    }
    text += body.empty() ? "" : fmt::format("### {}\n\n{}", section.heading, body);
  }
  return fmt::format("{}\n", trimmed(text));
}

}  // namespace kassay
