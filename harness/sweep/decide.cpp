#include "harness/sweep/decide.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <re2/re2.h>

#include <set>

#include "harness/results/signature.h"
#include "harness/support/text.h"

namespace kassay {
namespace {

bool is_intended_refusal(const std::vector<std::string>& patterns, const std::string& text) {
  return std::ranges::any_of(
      patterns, [&](const std::string& pattern) { return RE2::PartialMatch(text, RE2("(?m)" + pattern)); });
}

// A compiler quotes the source round a fault, and a pattern meant for one assertion must not match its neighbour.
std::string without_quoted_source(std::string log) {
  static const RE2 kQuotedSource(R"((?m)^(\s*\d*\s+\|| {2,}\S).*$)", RE2::Latin1);
  RE2::GlobalReplace(&log, kQuotedSource, "");
  return log;
}

std::set<InputKind> failing_kinds(const LaunchRecord& record) {
  std::set<InputKind> kinds;
  for (const auto& launch : record.launches) {
    if (!launch.right) {
      kinds.insert(launch.kind);
    }
  }
  return kinds;
}

// One such launch may be a race's bad luck.
bool uses_wrong_stream(const LaunchRecord& record) {
  return record.failed_only_late() && std::ranges::count(record.launches, false, &CheckedLaunch::right) > 2;
}

std::string place_of(const StrayRead& read) {
  return fmt::format("{} of {}", read.side == Fence::kAfter ? "past the end" : "before the start", read.arg);
}

Outcome tally(const LaunchRecord& record) {
  Outcome outcome{
      .launches = static_cast<int>(record.launches.size()),
      .failed_launches = static_cast<int>(std::ranges::count(record.launches, false, &CheckedLaunch::right))};
  bool all_bounded = true;
  for (const auto& [name, error] : record.smallest_errors) {
    OutputResult& output = outcome.outputs[name];
    if (error && std::isfinite(*error)) {
      output.smallest_error = error;
      outcome.smallest_error = std::max(outcome.smallest_error.value_or(0), *error);
    } else if (error) {
      all_bounded = false;
    }
  }
  if (!all_bounded) {
    outcome.smallest_error.reset();
  }
  for (const auto& [fault, kind, draw] : record.faults) {
    OutputResult& output = outcome.outputs[fault.arg];
    output.wrong = true;
    output.signature = fault.arg + ": " + (uses_wrong_stream(record) ? kWrongStream : fault.what);
    output.detail = fmt::format("{}, on {} inputs: {}", fault.arg, name_of(kind), fault.detail);
  }
  return outcome;
}

Outcome decide_broken(const LaunchRecord& record) {
  const auto& [failure, kind, while_timed, late, draw] = *record.broken;
  Outcome outcome = tally(record);
  ++outcome.launches;
  ++outcome.failed_launches;
  outcome.smallest_error.reset();
  if (record.faults.empty()) {
    outcome.outputs.clear();
  }
  outcome.verdict = failure.verdict;
  outcome.detail = failure.cause;
  if (failure.verdict == Verdict::kCrash || failure.verdict == Verdict::kTimeout) {
    outcome.input_kind = name_of(kind);
    outcome.input_draw = draw;
    outcome.detail = fmt::format("{}, on {} inputs{}", replace_all(std::string(trimmed(failure.cause)), "\n", ": "),
                                 outcome.input_kind, while_timed ? ", while it was being timed" : "");
    if (late) {
      outcome.detail += kArrivedLate;
    }
  }
  // A runtime may refuse a kernel only at its first launch.
  const bool refused =
      is_compile_failure(failure.verdict) || (failure.verdict == Verdict::kCrash && record.launches.empty());
  if (refused && is_intended_refusal(record.unsupported_if, outcome.detail)) {
    outcome.verdict = Verdict::kUnsupported;
  }
  if (is_finding(outcome.verdict)) {
    outcome.signature = signature_of(failure.cause);
  }
  return outcome;
}

Outcome decide_stray_read(const LaunchRecord& record) {
  const StrayRead& read = *record.stray_read;
  Outcome outcome = tally(record);
  ++outcome.launches;
  ++outcome.failed_launches;
  outcome.verdict = Verdict::kCrash;
  outcome.signature = read.arg + ": " + (read.side == Fence::kAfter ? kReadPastEnd : kReadBeforeStart);
  outcome.output = read.arg;
  outcome.input_kind = name_of(read.kind);
  outcome.detail = fmt::format(
      "it reads {}, on {} inputs: its results are right, but with an unmapped page there it "
      "ends in {}",
      place_of(read), outcome.input_kind, first_line(read.cause));
  return outcome;
}

Outcome decide_faulty(const LaunchRecord& record) {
  const auto& [fault, kind, draw] = record.faults.front();
  Outcome outcome = tally(record);
  outcome.signature = outcome.outputs.at(fault.arg).signature;
  outcome.detail = outcome.outputs.at(fault.arg).detail;
  outcome.output = fault.arg;
  outcome.input_kind = name_of(kind);
  outcome.input_draw = draw;
  outcome.error_map = fault.map;
  outcome.verdict = Verdict::kWrong;
  if (record.stray_read && !fault.strayed) {
    outcome.detail += "; it also reads " + place_of(*record.stray_read);
  }
  if (uses_wrong_stream(record)) {
    outcome.detail +=
        "; it fails only when its inputs arrive late on a non-blocking stream: is all of its work ordered "
        "on the stream that it is given?";
    return outcome;
  }
  if (record.reads_unwritten_shared_memory) {
    outcome.detail += kUnwrittenSharedMemory;
    return outcome;
  }
  if (record.is_flaky()) {
    outcome.verdict = Verdict::kFlaky;
    outcome.detail += fmt::format("; {} of {} launches failed", outcome.failed_launches, outcome.launches);
    outcome.needs_contention = std::ranges::all_of(
        record.launches, [](const CheckedLaunch& launch) { return launch.right || launch.contended; });
    if (outcome.needs_contention) {
      outcome.detail += ", each while other work held up some of its warps: is a barrier missing?";
    } else if (outcome.failed_launches == 1 && !record.launches.front().right) {
      outcome.detail += kOnlyFirstLaunch;
    }
    return outcome;
  }
  if (outcome.failed_launches < outcome.launches) {
    std::vector<std::string_view> names;
    for (const InputKind failing : failing_kinds(record)) {
      names.push_back(name_of(failing));
    }
    outcome.detail += fmt::format("; only these kinds of input fail: {}", fmt::join(names, ", "));
  }
  if (!record.precision_hint.empty()) {
    outcome.detail += "; " + record.precision_hint;
  }
  return outcome;
}

// Why launches that were all right prove too little; empty if they prove enough.
std::string weakness_of(const LaunchRecord& record) {
  if (record.launches.empty()) {
    return "nothing was launched";
  }
  if (!record.doubt.empty()) {
    return record.doubt;
  }
  if (!record.blind_spot.empty()) {
    return record.blind_spot;
  }
  for (const auto& [name, error] : record.smallest_errors) {
    if (record.must_see > 0 && error && !(*error <= record.must_see)) {
      return fmt::format(
          "the checks are too weak for {}: must_see is {:g}, and the smallest error that they would see is {:.3g}",
          name, record.must_see, *error);
    }
  }
  return "";
}

}  // namespace

bool LaunchRecord::is_flaky() const {
  std::map<std::pair<InputKind, int>, bool> first_results;
  return std::ranges::any_of(launches, [&](const CheckedLaunch& launch) {
    return first_results.try_emplace({launch.kind, launch.draw}, launch.right).first->second != launch.right;
  });
}

bool LaunchRecord::failed_only_late() const {
  return !faults.empty() &&
         std::ranges::all_of(launches, [](const CheckedLaunch& launch) { return launch.right || launch.late; });
}

void Outcome::copy_to(VariantResult& result) const {
  result.verdict = verdict;
  result.signature = signature;
  result.detail = detail;
  result.input_kind = input_kind;
  result.input_draw = input_draw;
  result.output = output;
  result.error_map = error_map;
  result.launches = launches;
  result.failed_launches = failed_launches;
  result.needs_contention = needs_contention;
  result.smallest_error = smallest_error;
  result.outputs = outputs;
  result.precision_met = precision_met;
  result.precision_rank = precision_rank;
}

Outcome decide(const LaunchRecord& record) {
  if (record.broken) {
    // A later failure that is no finding must not hide one.
    const bool has_finding = !record.faults.empty() || record.stray_read;
    if (Outcome outcome = decide_broken(record); !has_finding || is_finding(outcome.verdict)) {
      return outcome;
    }
  }
  if (!record.faults.empty()) {
    return decide_faulty(record);
  }
  if (record.stray_read) {
    return decide_stray_read(record);
  }
  Outcome outcome = tally(record);
  outcome.detail = weakness_of(record);
  outcome.verdict = outcome.detail.empty() ? Verdict::kPass : Verdict::kInconclusive;
  if (record.doubt.empty()) {
    outcome.precision_met = record.precision_met;
    outcome.precision_rank = record.precision_rank;
  }
  return outcome;
}

Outcome decide(const Binary& binary, const std::vector<std::string>& unsupported_if) {
  Outcome outcome{.verdict = binary.failure.value(), .detail = binary.message};
  if (is_compile_failure(outcome.verdict) &&
      is_intended_refusal(unsupported_if, printable(binary.message + "\n" + without_quoted_source(binary.log)))) {
    outcome.verdict = Verdict::kUnsupported;
  }
  if (is_finding(outcome.verdict)) {
    outcome.signature = signature_of(binary.message);
  }
  return outcome;
}

}  // namespace kassay
