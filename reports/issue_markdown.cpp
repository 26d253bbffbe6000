#include "reports/issue_markdown.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <stdexcept>
#include <vector>

#include "harness/support/text.h"
#include "reports/excerpt.h"
#include "reports/issue_parts.h"
#include "reports/markup.h"
#include "reports/projects.h"

namespace kassay {
namespace {

constexpr std::string_view kWarningMark = "> **";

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
      return "Assertion";
    default:
      return "Compile error";
  }
}

std::string issue_title(const ReproReport& report) {
  const std::string& pass = report.blame.pass;
  std::string place = "in " + markdown_text(report.suite);
  if (report.blame.is_of_compiler() && !pass.empty()) {
    place = (pass.starts_with('-') ? "with " : "in ") + markdown_code(pass);
  }
  return fmt::format("# {}{} {}: {}\n\n", report.form.title_prefix, issue_headline(report.verdict), place,
                     markdown_code(abridged(issue_message(report), 140)));
}

std::string issue_warning(std::string_view headline, std::string_view rest) {
  return fmt::format("{}{}** {}\n\n", kWarningMark, headline, rest);
}

// Why the fault may be no compiler's. Empty if there is no reason to think so.
std::string issue_doubt(const ReproReport& report) {
  const Blame& blame = report.blame;
  const auto blaming = std::ranges::find_if(report.cross_checks, &CrossCheck::blames_kernel);
  const char* const do_not_file = "This is not a compiler bug, and must not be filed as one.";
  if (blaming != report.cross_checks.end()) {
    return issue_warning("The kernel itself has a fault.",
                         fmt::format("{} reported it. {}", markdown_text(blaming->check), do_not_file)) +
           markdown_block(blaming->output) + "\n";
  }
  if (blame.layer == "kernel") {
    return issue_warning("The kernel itself has a fault.", markdown_with_code(blame.reason) + " " + do_not_file);
  }
  if (blame.is_of_compiler()) {
    return "";
  }
  return issue_warning("The evidence does not decide whose fault this is.", markdown_with_code(blame.reason));
}

// What the reader must know before anything else.
std::string issue_opening(const ReproReport& report) {
  const Blame& blame = report.blame;
  std::string text;
  if (!blame.fixed_in.empty()) {
    text += fmt::format("**Already fixed in {}.**\n\n", markdown_text(blame.fixed_in));
  }
  if (!report.confirmed) {
    const bool ran = report.bad_run && report.bad_run->status == 0;
    text += issue_warning(ran ? "Not confirmed:" : "Not run:", markdown_text(report.trouble) + ".");
  }
  const std::string doubt = issue_doubt(report);
  text += doubt;
  if (const auto project = project_to_tell(blame); project && doubt.empty()) {
    text += fmt::format("A report for {}: <{}>\n\n", project->name, project->tracker);
  }
  return text;
}

std::string issue_attachments(const ReproReport& report) {
  std::string text;
  for (const auto& [name, contents] : report.blame.attachments) {
    text +=
        fmt::format("- {} ({})\n", markdown_code(name), counted(std::ssize(split(trimmed(contents), '\n')), "line"));
  }
  if (!whole_output_if_cut(report).empty()) {
    text += fmt::format("- `{}`, all of the output\n", kWholeOutputFile);
  }
  return text.empty() ? "" : "### Attachments\n\n" + text;
}

}  // namespace

std::string render_issue(const ReproReport& report) {
  std::string text = issue_title(report) + issue_opening(report);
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
  return fmt::format("{}\n", trimmed(text + issue_attachments(report)));
}

bool has_warning(std::string_view issue) {
  return contains(issue.substr(0, issue.find("\n### ")), fmt::format("\n{}", kWarningMark));
}

std::string whole_output_if_cut(const ReproReport& report) {
  std::string text;
  bool is_cut = false;
  for (const auto* run : {&report.bad_run, &report.good_run}) {
    if (*run) {
      text += fmt::format("With {}:\n{}\n\n", with_compiler_name(report.toolchain, (*run)->compiler), (*run)->output);
      is_cut = is_cut || excerpt_of((*run)->output) != (*run)->output;
    }
  }
  return is_cut ? text : "";
}

}  // namespace kassay
