#pragma once

#include "harness/sweep/check.h"
#include "harness/toolchains/diagnostics.h"

namespace kassay {

// A launch that ran to its end.
struct CheckedLaunch {
  InputKind kind = InputKind::kExact;
  bool right = false;
  bool contended = false;
};

// A fault, with the inputs on which it first showed.
struct SeenFault {
  Fault fault;
  InputKind kind = InputKind::kExact;
};

// A launch that did not run to its end. It is the last.
struct BrokenLaunch {
  LaunchFailure failure;
  InputKind kind = InputKind::kExact;
  bool while_timed = false;
};

// All that a variant's launches showed.
struct LaunchRecord {
  std::vector<CheckedLaunch> launches;
  std::vector<SeenFault> faults;  // The first of each arg, in the order in which they showed.
  std::optional<BrokenLaunch> broken;
  std::string precision_hint;  // Names a declaration under which every launch would have been right.
  std::string doubt;           // Why an output that failed its checks is not among the faults.
  std::string precision_met;
  int precision_rank = 0;

  std::string blind_spot;  // A wrong result that would have passed; empty if none was found.
  std::map<std::string, std::optional<double>> smallest_errors;  // By output. One with an `accept` has none.
  double must_see = 0;
  std::vector<std::string> unsupported_if;

  // Whether one input gave both right and wrong results.
  [[nodiscard]] bool is_flaky() const;
};

// A verdict, and the fields of a result that explain it.
struct Outcome {
  Verdict verdict = Verdict::kError;
  std::string signature;
  std::string detail;
  std::string input_kind;
  std::string output;
  std::optional<ErrorMap> error_map;
  int launches = 0;
  int failed_launches = 0;
  bool needs_contention = false;
  std::optional<double> smallest_error;
  std::map<std::string, OutputResult> outputs;
  std::string precision_met;
  int precision_rank = 0;

  void copy_to(VariantResult& result) const;
};

// These alone turn what was seen into a verdict, and they are pure.
Outcome decide(const LaunchRecord& record);
// For a binary that has a `failure`.
Outcome decide(const Binary& binary, const std::vector<std::string>& unsupported_if);

}  // namespace kassay
