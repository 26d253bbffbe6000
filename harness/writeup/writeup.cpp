#include "harness/writeup/writeup.h"

#include <fmt/format.h>

#include <algorithm>

#include "harness/repro/drafting.h"
#include "harness/repro/paths.h"
#include "harness/support/text.h"
#include "harness/writeup/blamed_faults.h"

namespace kassay {
namespace {

// The most of the budget that blame may take. What it leaves goes to shrinking.
constexpr double kBlameShare = 0.5;

// The generated code as a kernel of its own, with what is known of that.
ReproSubject carried_subject(const BlamedFault& fault) {
  const FailingCase& carried = *fault.blamed.carried;
  ReproSubject subject{.recorded = fault.subject->recorded,
                       .variant = carried.variant,
                       .bad = fault.subject->bad,
                       .good = fault.blamed.fixed,
                       .cures = fault.blamed.cures,
                       .keep_source = fault.subject->keep_source};
  subject.recorded.failures = {carried.finding};
  subject.recorded.others.clear();
  subject.recorded.compiler = fault.blamed.carried_compiler;
  subject.bad.options = carried.options;
  return subject;
}

WrittenRepro write_for(Session& session, const ReproSubject& subject, ReproReport report, double seconds) {
  const KernelSpec& kernel = subject.variant.suite->kernel;
  if (kernel.toolchain != report.toolchain) {
    report.found_with = std::exchange(report.toolchain, kernel.toolchain);
    report.found_at = subject.variant.candidate.params;
  }
  const Json rules = kernel.descriptor->repro.value("blame", Json::object());
  if (!report.blame.is_of_compiler() || rules.value("layer", rules.value("compiles_with", "")) == report.blame.layer) {
    report.form = issue_form_of(*kernel.descriptor);
  }
  return write_repro(session, subject, std::move(report), seconds);
}

// In the language of the layer at fault if that program shows the fault, and else in the suite's.
WrittenRepro best_repro(Session& session, const BlamedFault& fault, double seconds) {
  const auto start = Clock::now();
  ReproSubject subject = *fault.subject;
  if (fault.blamed.carried) {
    if (WrittenRepro written = write_for(session, carried_subject(fault), fault.report, seconds);
        written.report.confirmed) {
      return written;
    }
  } else {
    subject.cures = fault.blamed.cures;
    subject.good = subject.good ? subject.good : fault.blamed.fixed;
  }
  return write_for(session, subject, fault.report, std::max(seconds - seconds_since(start), 0.0));
}

// Whatever goes wrong, the folder says what is known.
ReproReport attempt_repro(Session& session, const BlamedFault& fault, double seconds) {
  WrittenRepro written{.report = fault.report};
  try {
    if (fault.subject) {
      written = best_repro(session, fault, seconds);
    }
  } catch (const std::exception& error) {
    written.report.trouble = without_paths(error.what());
  }
  // The program's sanitizers run even when blame had no time for them.
  if (std::ranges::any_of(written.report.cross_checks, &CrossCheck::blames_kernel)) {
    written.report.blame.layer = "kernel";
  }
  written.files.try_emplace("run.sh", write_no_program_script(written.report.trouble));
  written.files.insert(fault.report.blame.attachments.begin(), fault.report.blame.attachments.end());
  write_repro_files(written.files, written.report.folder);
  return written.report;
}

}  // namespace

IssueForm issue_form_of(const ToolchainDescriptor& toolchain) {
  IssueForm form{.title_prefix = toolchain.repro.value("title_prefix", "")};
  for (const auto& section : toolchain.repro.value("issue_form", Json::array())) {
    form.sections.push_back({section.at("heading"), section.at("parts")});
  }
  return form;
}

void make_repros(Session& session, const fs::path& source, const ReproOptions& options,
                 const std::function<void(const ReproReport&)>& on_repro) {
  const auto start = Clock::now();
  auto faults = blame_faults(session, source, options, options.budget_seconds * kBlameShare);
  merge_by_cause(faults);
  for (std::size_t i = 0; i < faults.size(); ++i) {
    if (options.on_progress) {
      options.on_progress(fmt::format("[{}/{}] {}: {}", i + 1, faults.size(), faults[i].report.suite,
                                      printable(faults[i].report.signature)));
    }
    const double left = std::max(options.budget_seconds - seconds_since(start), 0.0);
    on_repro(attempt_repro(session, faults[i], left / static_cast<double>(faults.size() - i)));
  }
}

}  // namespace kassay
