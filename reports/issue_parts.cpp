#include "reports/issue_parts.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>

#include "harness/support/text.h"
#include "reports/excerpt.h"
#include "reports/markup.h"
#include "reports/projects.h"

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
    auto text = markdown_code(revision.commit);
    if (!revision.submodule.empty()) {
      text += " of " + markdown_code(revision.submodule);
    }
    if (!revision.subject.empty()) {
      text += " (" + markdown_code(revision.subject) + ")";
    }
    return text;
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
      break;
  }
  auto text = fmt::format("The result changed from `{}` to `{}` with {}.", from, to, culprit);
  if (transition.before.verdict == Verdict::kCompiled) {
    text += " The older side was never run, and may have been wrong.";
  }
  return text;
}

const char* what_the_kernel_does(Verdict verdict) {
  switch (verdict) {
    case Verdict::kWrong:
      return "runs with no complaint, and its result is wrong";
    case Verdict::kFlaky:
      return "is right on some launches and wrong on others, with the same inputs";
    case Verdict::kCrash:
      return "crashes when it runs";
    case Verdict::kTimeout:
      return "does not finish";
    case Verdict::kCompileAssert:
      return "stops the compile with an assertion";
    default:
      return "is refused by the compiler";
  }
}

// As Markdown's code blocks name it.
const char* language_of_file(const std::string& name) {
  if (name.ends_with(".py")) {
    return "python";
  }
  return name.ends_with(".cu") ? "cuda" : "cpp";
}

// Where a compiler's fault lies, and how to avoid it.
std::string issue_blame(const ReproReport& report) {
  const Blame& blame = report.blame;
  std::string text;
  if (blame.is_of_compiler()) {
    text = fmt::format("- The fault is in {}", markdown_text(blame.compiler.empty() ? blame.layer : blame.compiler));
    if (!blame.pass.empty()) {
      text += (blame.pass.starts_with('-') ? ", under " : ", in the pass ") + markdown_code(blame.pass);
    }
    if (!blame.function.empty()) {
      text += ", at " + markdown_code(blame.function);
    }
    text += fmt::format(". {}\n", markdown_with_code(blame.reason));
  }
  if (!blame.workaround.empty()) {
    text += fmt::format("- It goes away with {}.\n", markdown_code(blame.workaround));
  }
  if (!report.found_with.empty() && report.found_with != report.toolchain) {
    text += fmt::format("- It was met through {0}. The program is the {1} that {0} generated, and does not need {0}.\n",
                        markdown_text(language_of(report.found_with)), markdown_text(language_of(report.toolchain)));
  }
  return text;
}

std::string issue_same_cause(const ReproReport& report) {
  std::string text = report.same_cause.empty() ? "" : "- The same fault shows in:\n";
  for (const auto& [suite, signature] : report.same_cause | std::views::take(kMostIssueListItems)) {
    text += fmt::format("  - {}: {}\n", markdown_code(suite), markdown_code(signature));
  }
  if (report.same_cause.size() > kMostIssueListItems) {
    text += fmt::format("  - and {} more\n", report.same_cause.size() - kMostIssueListItems);
  }
  return text;
}

std::string issue_cell(const std::string& text) {
  return replace_all(replace_all(markdown_with_code(text), "\\|", "|"), "|", "\\|");
}

std::string compiler_of_program(const ReproReport& report) {
  if (report.environment.empty() || report.environment.front().first != "Compiler") {
    return "";
  }
  return with_compiler_name(report.toolchain, report.environment.front().second);
}

}  // namespace

std::string issue_message(const ReproReport& report) {
  const bool has_own_words = is_compile_failure(report.verdict) && !report.symptom.empty();
  return has_own_words ? first_line(report.symptom) : report.signature;
}

std::string issue_symptom(const ReproReport& report) {
  auto text = fmt::format("The kernel {}: {}.\n\n", what_the_kernel_does(report.verdict),
                          markdown_code(abridged(issue_message(report), 600)));
  // The sweep's own figures are for other inputs than the program's, so they stand only where the program's do not.
  if (!report.confirmed && !report.symptom.empty()) {
    text += markdown_block(excerpt_of(report.symptom)) + "\n";
  }
  text += issue_blame(report);
  text += fmt::format("- Over the variants that were swept: {}.\n", markdown_text(report.condition));
  if (!report.params.empty()) {
    auto values = issue_values(report.params);
    if (report.params != report.found_at) {
      values += ", shrunk from " + issue_values(report.found_at);
    }
    text += fmt::format("- The {} has {}.\n", report.program_name.empty() ? "variant" : "program", values);
  }
  if (!report.control.empty()) {
    text += fmt::format("- The control is the same program with {}. {}\n", markdown_code(report.control),
                        report.control_passed ? "It passes." : "It did not get as far as passing here.");
  }
  for (const auto& note : report.notes) {
    text += fmt::format("- {}\n", markdown_with_code(note));
  }
  return text + issue_same_cause(report);
}

std::string issue_expectation(const ReproReport& report) {
  if (is_compile_failure(report.verdict)) {
    return "The kernel should compile, or be refused with a message that says what is not supported.";
  }
  if (!is_miscomputation(report.verdict)) {
    return "The kernel should run to its end.";
  }
  if (contains(report.signature, "overwritten")) {
    return "The kernel should write nothing but its outputs.";
  }
  if (report.exact) {
    return "Every value should equal the expected one. With these inputs there is one right answer, so no tolerance "
           "is involved.";
  }
  return "Every value should lie in the expected range, which allows for rounding in any order of operations.";
}

std::string issue_versions_tested(const ReproReport& report) {
  std::string text;
  for (const auto& transition : report.transitions) {
    text += issue_transition(transition) + "\n\n";
  }
  if (!report.versions.empty()) {
    text += "| version | result |\n|---|---|\n";
  }
  for (const auto& [version, verdict, signature] : report.versions) {
    text += fmt::format(
        "| {} | {}{} |\n", markdown_text(with_compiler_name(report.toolchain, version)), markdown_text(verdict),
        signature.empty() ? "" : ": " + replace_all(markdown_code(abridged(signature, 120)), "|", "\\|"));
  }
  return text;
}

std::string issue_version(const ReproReport& report) { return markdown_text(compiler_of_program(report)); }

std::string issue_environment(const ReproReport& report) {
  std::string text;
  const auto add = [&](const std::string& name, const std::string& value) {
    if (!value.empty()) {
      text += fmt::format("- {}: {}\n", markdown_text(name), markdown_text(value));
    }
  };
  const std::string compiler = compiler_of_program(report);
  // Eager torch compiles nothing.
  add(report.toolchain == "torch" ? "Framework" : "Compiler", compiler);
  if (report.blame.is_of_compiler() && report.blame.compiler != compiler) {
    add("Compiler at fault", report.blame.compiler);
  }
  add("Architecture", report.blame.arch);
  for (const auto& [name, value] : report.environment | std::views::drop(compiler.empty() ? 0 : 1)) {
    add(name, value);
  }
  return text;
}

std::string issue_program(const ReproReport& report) {
  if (report.program_name.empty() && !report.source.empty()) {
    return "The kernel:\n\n" +
           markdown_block(abridged(report.source, kMostIssueProgramBytes), language_of_file(report.source_name));
  }
  if (report.program_name.empty()) {
    return "";
  }
  std::string text;
  if (report.program.size() > kMostIssueProgramBytes) {
    text = fmt::format("`{}` is too long to show here; it is attached.\n", report.program_name);
  } else {
    text = fmt::format("`{}`:\n\n{}", report.program_name,
                       markdown_block(report.program, language_of_file(report.program_name)));
  }
  if (!report.other_files.empty()) {
    text += fmt::format("\nIt needs {} beside it.\n", issue_list(report.other_files));
  }
  if (report.spares_gpu) {
    text += "\nIt needs no GPU.\n";
  }
  return text + fmt::format("\n`run.sh` {}, and exits 1 while the fault is there:\n\n{}",
                            report.program_name.ends_with(".py") ? "runs it" : "builds it",
                            markdown_block(report.script, "sh"));
}

std::string issue_output(const ReproReport& report) {
  std::string text;
  for (const auto* run : {&report.bad_run, &report.good_run}) {
    if (*run) {
      const std::string shown = excerpt_of((*run)->output);
      text += fmt::format("With {}, `run.sh` exits {}{}:\n\n{}\n",
                          markdown_text(with_compiler_name(report.toolchain, (*run)->compiler)), (*run)->status,
                          shown == (*run)->output ? "" : ". Its output is cut here, and attached whole",
                          markdown_block(shown));
    }
  }
  return text;
}

std::string issue_cross_checks(const ReproReport& report) {
  if (report.cross_checks.empty() && report.blame.evidence.empty()) {
    return "";
  }
  std::string text = "| check | result |\n|---|---|\n";
  for (const auto& [tried, outcome] : report.blame.evidence) {
    text += fmt::format("| {} | {} |\n", issue_cell(tried), issue_cell(outcome));
  }
  for (const auto& each : report.cross_checks) {
    // Blame made the same checks, on the case as it was found.
    const std::string row = fmt::format("| {} | {} |\n", issue_cell(each.check), issue_cell(each.outcome));
    if (!contains(text, row)) {
      text += row;
    }
  }
  for (const auto& each : report.cross_checks) {
    if (!each.output.empty() && !each.blames_kernel) {
      text += "\n" + markdown_block(each.output);
    }
  }
  return text;
}

}  // namespace kassay
