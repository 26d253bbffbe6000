#include "harness/writeup/blamed_faults.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>

#include "harness/repro/drafting.h"
#include "harness/repro/paths.h"
#include "harness/results/signature.h"
#include "harness/support/error.h"
#include "harness/support/hash.h"
#include "harness/support/text.h"
#include "harness/sweep/test_files.h"
#include "references/suggest.h"

namespace kassay {
namespace {

std::string folder_name_of(const ReproReport& report) {
  static const RE2 kOther("[^A-Za-z0-9_]+", RE2::Latin1);
  auto words = report.suite + " " + report.signature;
  RE2::GlobalReplace(&words, kOther, " ");
  words = replace_all(std::string(trimmed(words.substr(0, 60))), " ", "-");
  return words + "-" + Hasher().add(report.suite).add(report.signature).digest().substr(0, 6);
}

// The smallest problem to start from. A fault that is always there makes a better repro than one that comes and goes.
std::optional<VariantResult> starting_point(const RecordedFault& recorded, const SuitePtr& suite) {
  std::optional<VariantResult> best;
  std::pair<bool, std::int64_t> least;
  for (const auto& failure : recorded.failures) {
    if (const auto variant = variant_at(suite, failure.params)) {
      const std::pair size(failure.verdict == Verdict::kFlaky, resolve(*variant).image_bytes);
      if (!best || size < least) {
        best = failure;
        least = size;
      }
    }
  }
  return best;
}

void keep_signatures(std::vector<RecordedFault>& faults, const std::vector<std::string>& wanted) {
  std::vector<std::string> known;
  known.reserve(faults.size());
  for (const auto& recorded : faults) {
    known.push_back(recorded.report.signature);
  }
  std::erase_if(faults, [&](const RecordedFault& recorded) {
    return std::ranges::count(wanted, recorded.report.signature) == 0;
  });
  if (faults.empty()) {
    throw UsageError(unknown_name("signature", wanted.front(), known));
  }
}

ReproSubject subject_of(Session& session, RecordedFault recorded, ReproReport& report, Clock::time_point deadline) {
  const auto bad = recorded.bad();
  const auto suite = std::make_shared<const Suite>(load_recorded_suite(recorded.suite_file, report.suite, bad.options));
  const auto start = starting_point(recorded, suite);
  if (!start) {
    throw std::runtime_error("the suite has changed, and no longer has a variant that failed");
  }
  std::swap(recorded.failures.front(), *std::ranges::find(recorded.failures, start->id, &VariantResult::id));
  report.verdict = recorded.report.verdict = start->verdict;
  report.found_at = report.params = start->params;

  ReproSubject subject{.recorded = std::move(recorded), .variant = {suite, {start->params}}, .bad = bad};
  try {
    if (subject.recorded.good) {
      subject.good = subject.recorded.good();
    }
  } catch (const std::exception& error) {
    report.notes.push_back("The good compiler could not be used: " + without_paths(error.what()));
  }
  if (is_miscomputation(start->verdict) && start->output.empty()) {
    VariantTester tester(session, *start, deadline);
    subject.recorded.failures.front().input_kind = tester.choose_input_kind(subject.variant, bad.options);
  }
  return subject;
}

BlameRequest request_for(Session& session, const ReproSubject& subject, bool offline, Clock::time_point deadline) {
  const VariantResult& finding = subject.recorded.failures.front();
  const Suite& suite = *subject.variant.suite;
  BlameRequest request{.failing = {subject.variant, finding, subject.bad.options},
                       .good = subject.good,
                       .cross_check = [&, deadline] { return cross_check_as_found(session, subject, deadline); },
                       .offline = offline,
                       .deadline = deadline};
  const VariantTester tester(session, finding, deadline);
  for (const auto& possible : possible_controls(subject.recorded, subject.variant, tester)) {
    request.nearby.push_back(possible.control);
  }
  const std::string target =
      resolve(*tester.variant_of(subject.variant), subject.bad.options.settings.target).kernel.target;
  if (suite.kernel.descriptor->language != Language::kHostCpp && target != "cpu") {
    request.arch = arch_of(subject.recorded, suite, subject.bad.options.settings);
  }
  return request;
}

BlamedFault blame_fault(Session& session, const RecordedFault& recorded, const ReproOptions& options, double seconds) {
  const auto deadline = deadline_after(seconds);
  const auto& failure = recorded.failures.front();
  BlamedFault fault{.report = recorded.report};
  ReproReport& report = fault.report;
  report.folder = options.out / folder_name_of(report);
  report.verdict = failure.verdict;
  report.symptom = without_paths(failure.detail);
  report.found_at = report.params = failure.params;
  describe_environment(report, recorded, recorded.compiler, "");
  try {
    fault.subject = subject_of(session, recorded, report, deadline);
    fault.subject->keep_source = options.keep_source;
    fault.blamed = blame_finding(session, request_for(session, *fault.subject, options.offline, deadline));
  } catch (const std::exception& error) {
    report.trouble = without_paths(error.what());
    fault.blamed.blame.reason = fmt::format("It could not be tried: {}.", report.trouble);
  }
  report.blame = fault.blamed.blame;
  for (auto& [name, text] : report.blame.attachments) {
    text = without_paths(text);
  }
  return fault;
}

bool have_one_cause(const BlamedFault& one, const BlamedFault& other) {
  const Blame& a = one.report.blame;
  const Blame& b = other.report.blame;
  if (!a.is_of_compiler() || a.layer != b.layer || a.pass != b.pass || a.fixed_in != b.fixed_in) {
    return false;
  }
  const VariantResult& finding = one.subject->recorded.failures.front();
  const VariantResult& others = other.subject->recorded.failures.front();
  if (fails_to_compile(finding) || fails_to_compile(others)) {
    return cause_key(finding) == cause_key(others);
  }
  // ptxas has no passes to name, so there the release that fixes it stands for the cause.
  return !a.pass.empty() || (a.layer == "ptxas" && !a.fixed_in.empty());
}

}  // namespace

std::vector<BlamedFault> blame_faults(Session& session, const fs::path& source, const ReproOptions& options,
                                      double seconds) {
  const auto start = Clock::now();
  auto recorded = read_recorded_faults(source, options);
  if (!options.signatures.empty()) {
    keep_signatures(recorded, options.signatures);
  }
  std::vector<BlamedFault> faults;
  for (std::size_t i = 0; i < recorded.size(); ++i) {
    if (options.on_progress) {
      options.on_progress(fmt::format("Blaming [{}/{}] {}: {}", i + 1, recorded.size(), recorded[i].report.suite,
                                      printable(recorded[i].report.signature)));
    }
    const double left = std::max(seconds - seconds_since(start), 0.0);
    faults.push_back(blame_fault(session, recorded[i], options, left / static_cast<double>(recorded.size() - i)));
  }
  return faults;
}

void merge_by_cause(std::vector<BlamedFault>& faults) {
  std::vector<BlamedFault> causes;
  for (auto& fault : faults) {
    const auto same =
        std::ranges::find_if(causes, [&](const BlamedFault& each) { return have_one_cause(each, fault); });
    if (same == causes.end()) {
      causes.push_back(std::move(fault));
    } else {
      same->report.same_cause.emplace_back(fault.report.suite, fault.report.signature);
    }
  }
  faults = std::move(causes);
}

}  // namespace kassay
