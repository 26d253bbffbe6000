#include "reports/issue_markdown.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <stdexcept>
#include <vector>

#include "harness/support/text.h"
#include "reports/issue_parts.h"
#include "reports/markup.h"

namespace kassay {
namespace {

std::vector<IssueForm::Section> issue_sections(const IssueForm& form) {
  if (!form.sections.empty()) {
    return form.sections;
  }
  return {{"Description", {"symptom", "expectation"}},
          {"Versions", {"versions_tested"}},
          {"Environment", {"environment"}},
          {"Program", {"program"}},
          {"Output", {"output"}},
          {"Other checks", {"cross_checks"}}};
}

std::string issue_part(const std::string& name, const ReproReport& report) {
  static const std::map<std::string, std::string (*)(const ReproReport&)> kParts{
      {"symptom", issue_symptom}, {"expectation", issue_expectation},  {"versions_tested", issue_versions_tested},
      {"version", issue_version}, {"environment", issue_environment},  {"program", issue_program},
      {"output", issue_output},   {"cross_checks", issue_cross_checks}};
  const auto part = kParts.find(name);
  if (part == kParts.end()) {
    throw std::runtime_error(fmt::format("the issue form of {} has an unknown part, `{}`", report.toolchain, name));
  }
  return part->second(report);
}

const char* issue_headline(Verdict verdict) {
  switch (verdict) {
    case Verdict::kWrong:
      return "Wrong result";
    case Verdict::kFlaky:
      return "Intermittent wrong result";
    case Verdict::kCrash:
      return "Crash";
    case Verdict::kTimeout:
      return "Hang";
    case Verdict::kCompileAssert:
      return "Assertion while compiling";
    default:
      return "Compile error";
  }
}

std::string issue_title(const ReproReport& report) {
  return fmt::format("# {}{} in {}: {}\n\n", report.form.title_prefix, issue_headline(report.verdict),
                     markdown_text(report.suite), markdown_code(abridged(report.signature, 140)));
}

// What the reader must know before anything else.
std::string issue_warnings(const ReproReport& report) {
  std::string text;
  if (!report.confirmed) {
    const bool ran = report.bad_run && report.bad_run->status == 0;
    text += fmt::format("> **{}:** {}.\n\n", ran ? "Not confirmed" : "Not run", markdown_text(report.trouble));
  }
  const auto blaming = std::ranges::find_if(report.cross_checks, &CrossCheck::blames_kernel);
  const auto elsewhere = std::ranges::find_if(report.cross_checks, &CrossCheck::fails_without_compiler);
  const bool passes_elsewhere = report.good_run && report.good_run->status == 0;
  if (blaming != report.cross_checks.end()) {
    text += fmt::format(
        "> **The kernel itself has a fault.** {} reported it. Fix that before blaming the compiler.\n\n{}\n",
        markdown_text(blaming->check), markdown_block(blaming->output));
  } else if (elsewhere != report.cross_checks.end() && !passes_elsewhere) {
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
  for (const auto& section : issue_sections(report.form)) {
    std::string body;
    for (const auto& part : section.parts) {
      if (const auto paragraphs = issue_part(part, report); !paragraphs.empty()) {
        body += fmt::format("{}\n\n", trimmed(paragraphs));
      }
    }
    if (!body.empty()) {
      text += fmt::format("### {}\n\n{}", section.heading, body);
    }
  }
  return fmt::format("{}\n", trimmed(text));
}

}  // namespace kassay
