#include "reports/issue_parts.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "harness/support/text.h"
#include "reports/markup.h"

namespace kassay {
namespace {

// GitHub takes 65,536 characters in an issue.
constexpr std::size_t kMostIssueProgramBytes = 40'000;
constexpr std::size_t kMostIssueListItems = 20;

std::string issue_values(const Json& params) {
  std::vector<std::string> values;
  for (const auto& item : params.items()) {
    values.push_back(fmt::format("{} = {}", item.key(), plain_text(item.value())));
  }
  return markdown_code(fmt::format("{}", fmt::join(values, ", ")));
}

std::string issue_list(std::vector<std::string> names) {
  const auto more = names.size() - std::min(names.size(), kMostIssueListItems);
  names.resize(names.size() - more);
  std::ranges::transform(names, names.begin(), markdown_code);
  return fmt::format("{}{}", fmt::join(names, ", "), more == 0 ? "" : fmt::format(" and {} more", more));
}

std::string issue_culprit(const Transition& transition) {
  if (transition.has_culprit()) {
    const auto& revision = transition.after.revision;
    return markdown_code(revision.commit) +
           (revision.submodule.empty() ? "" : " of " + markdown_code(revision.submodule)) +
           (revision.subject.empty() ? "" : " (" + markdown_code(revision.subject) + ")");
  }
  std::vector<std::string> suspects;
  std::ranges::transform(transition.suspects, std::back_inserter(suspects), &Revision::commit);
  return "one of " + issue_list(suspects) + ", which could not be told apart";
}

std::string issue_transition(const Transition& transition) {
  const auto from = name_of(transition.before.verdict);
  const auto to = name_of(transition.after.verdict);
  const auto culprit = issue_culprit(transition);
  switch (transition.kind) {
    case TransitionKind::kRegression:
      return fmt::format("This is a regression. It began with {}.", culprit);
    case TransitionKind::kFix:
      return fmt::format("It was fixed by {}.", culprit);
    case TransitionKind::kExposed:
      return fmt::format(
          "This is older silent wrong code, now caught by {}. The check came with {}; before that the same kernel "
          "compiled and computed wrong values, so taking the check out would not fix it.",
          transition.after.verdict == Verdict::kCompileAssert ? "an assert" : "a compile error", culprit);
    case TransitionKind::kMasked:
      return fmt::format("The compiler used to refuse this kernel. Since {} it accepts it, and computes wrong values.",
                         culprit);
    default:
      return fmt::format("The result changed from `{}` to `{}` with {}.{}", from, to, culprit,
                         transition.before.verdict == Verdict::kCompiled
                             ? " The older side was never run, and may have been wrong."
                             : "");
  }
}

}  // namespace

std::string issue_symptom(const ReproReport& report) {
  const char* what = report.verdict == Verdict::kWrong ? "compiles and runs with no complaint, and its result is wrong"
                     : report.verdict == Verdict::kFlaky
                         ? "is right on some launches and wrong on others, with the same inputs"
                     : report.verdict == Verdict::kCrash         ? "compiles, and crashes when it runs"
                     : report.verdict == Verdict::kTimeout       ? "does not finish"
                     : report.verdict == Verdict::kCompileAssert ? "stops the compile with an assertion"
                                                                 : "is refused by the compiler";
  auto text = fmt::format("The kernel {}: {}.\n\n", what, markdown_code(report.signature));
  // The sweep's own figures are for other inputs than the program's, so they stand only where the program's do not.
  if (!report.confirmed && !report.symptom.empty()) {
    text += markdown_block(abridged(report.symptom, 2000)) + "\n";
  }
  text += fmt::format("- Over the variants that were swept: {}.\n", markdown_text(report.condition));
  if (!report.params.empty()) {
    text += fmt::format("- The program has {}{}.\n", issue_values(report.params),
                        report.params == report.found_at ? "" : ", shrunk from " + issue_values(report.found_at));
  }
  if (!report.control.empty()) {
    text += fmt::format("- The control is the same program with {}. {}\n", markdown_code(report.control),
                        report.control_passed ? "It passes." : "It did not get as far as passing here.");
  }
  for (const auto& note : report.notes) {
    text += fmt::format("- {}\n", markdown_text(note));
  }
  return text;
}

std::string issue_expectation(const ReproReport& report) {
  if (is_compile_failure(report.verdict)) {
    return "The kernel should compile, or be refused with a message that says what is not supported.";
  }
  if (!is_miscomputation(report.verdict)) {
    return "The kernel should compile and return.";
  }
  if (contains(report.signature, "overwritten")) {
    return "The kernel should write nothing but its outputs.";
  }
  return report.exact
             ? "Every value should equal the expected one. With these inputs there is one right answer, so no "
               "tolerance is involved."
             : "Every value should lie in the expected range, which allows for rounding in any order of operations.";
}

std::string issue_history(const ReproReport& report) {
  std::string text;
  for (const auto& transition : report.transitions) {
    text += issue_transition(transition) + "\n\n";
  }
  text += report.versions.empty() ? "" : "| version | result |\n|---|---|\n";
  for (const auto& [version, verdict, signature] : report.versions) {
    text +=
        fmt::format("| {} | {}{} |\n", markdown_text(version), markdown_text(verdict),
                    signature.empty() ? "" : ": " + replace_all(markdown_code(abridged(signature, 120)), "|", "\\|"));
  }
  return text;
}

std::string issue_version(const ReproReport& report) {
  return report.environment.empty() || report.environment.front().first != "Compiler"
             ? ""
             : markdown_text(report.environment.front().second);
}

std::string issue_environment(const ReproReport& report) {
  std::string text;
  for (const auto& [name, value] : report.environment) {
    text += fmt::format("- {}: {}\n", markdown_text(name), markdown_text(value));
  }
  return text;
}

std::string issue_program(const ReproReport& report) {
  if (report.program_name.empty()) {
    return "";
  }
  const bool python = report.program_name.ends_with(".py");
  auto text = report.program.size() > kMostIssueProgramBytes
                  ? fmt::format("`{}` is too long to show here; it is attached.\n", report.program_name)
                  : fmt::format("`{}`:\n\n{}", report.program_name,
                                markdown_block(report.program, python                                 ? "python"
                                                               : report.program_name.ends_with(".cu") ? "cuda"
                                                                                                      : "cpp"));
  if (!report.other_files.empty()) {
    text += fmt::format("\nIt needs {} beside it.\n", issue_list(report.other_files));
  }
  if (is_compile_failure(report.verdict) && report.toolchain != "host") {
    text += "\nIt needs no GPU.\n";
  }
  return text + fmt::format("\n`run.sh` {}, and exits 1 while the fault is there:\n\n{}",
                            python ? "runs it" : "builds it", markdown_block(report.script, "sh"));
}

std::string issue_output(const ReproReport& report) {
  std::string text;
  for (const auto* run : {&report.bad_run, &report.good_run}) {
    if (*run) {
      text += fmt::format("With {}, `run.sh` exits {}:\n\n{}\n", markdown_text((*run)->compiler), (*run)->status,
                          markdown_block((*run)->output));
    }
  }
  return text;
}

std::string issue_evidence(const ReproReport& report) {
  std::string text = report.evidence.empty() ? "" : "| check | result |\n|---|---|\n";
  for (const auto& evidence : report.evidence) {
    text += fmt::format("| {} | {} |\n", markdown_text(evidence.check), markdown_text(evidence.outcome));
  }
  for (const auto& evidence : report.evidence) {
    text += evidence.output.empty() || evidence.blames_kernel ? "" : "\n" + markdown_block(evidence.output);
  }
  return text;
}

}  // namespace kassay
