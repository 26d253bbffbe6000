#pragma once

#include "harness/sweep/check.h"
#include "harness/sweep/launch_conditions.h"
#include "harness/toolchains/diagnostics.h"

namespace kassay {

// How a finding says what it takes to show it, which a repro must arrange too. The first three end a signature, and the
// others are part of a detail or a note.
inline constexpr const char* kReadPastEnd = "read past its end";
inline constexpr const char* kReadBeforeStart = "read before its start";
inline constexpr const char* kWrongStream = "wrong stream";
inline constexpr const char* kUnwrittenSharedMemory =
    "; it is right if shared memory starts as zeros: does it read some that it has not written?";
inline constexpr const char* kArrivedLate = " that arrived late on its stream";
inline constexpr const char* kNeedsAlignment = "it needs buffers aligned to more than";
inline constexpr const char* kOnlyFirstLaunch =
    ", only the first launch: does it autotune on its args, or set something up too late?";

// A launch that ran to its end.
struct CheckedLaunch {
  InputKind kind = InputKind::kExact;
  bool right = false;
  bool contended = false;
  bool late = false;
  int draw = 0;
};

// A fault, with the inputs on which it first showed.
struct SeenFault {
  Fault fault;
  InputKind kind = InputKind::kExact;
  int draw = 0;
};

// A launch that did not run to its end. It is the last.
struct BrokenLaunch {
  LaunchFailure failure;
  InputKind kind = InputKind::kExact;
  bool while_timed = false;
  bool late = false;
  int draw = 0;
};

// A crash that one buffer's fence causes. The launches go on without fences.
struct StrayRead {
  std::string arg;
  Fence side = Fence::kAfter;
  InputKind kind = InputKind::kExact;
  std::string cause;
};

// All that a variant's launches showed.
struct LaunchRecord {
  std::vector<CheckedLaunch> launches;
  std::vector<SeenFault> faults;  // The first of each arg, in the order in which they showed.
  std::optional<BrokenLaunch> broken;
  std::optional<StrayRead> stray_read;
  bool reads_unwritten_shared_memory = false;  // It is right if that holds zeros.
  std::string precision_hint;                  // Names a declaration under which every launch would have been right.
  std::string doubt;                           // Why an output that failed its checks is not among the faults.
  std::string precision_met;
  int precision_rank = 0;

  std::string blind_spot;  // A wrong result that would have passed; empty if none was found.
  std::map<std::string, std::optional<double>> smallest_errors;  // By output. One with an `accept` has none.
  double must_see = 0;
  std::vector<std::string> unsupported_if;

  // Whether one input gave both right and wrong results.
  [[nodiscard]] bool is_flaky() const;
  [[nodiscard]] bool failed_only_late() const;
};

// A verdict, and the fields of a result that explain it.
struct Outcome {
  Verdict verdict = Verdict::kError;
  std::string signature;
  std::string detail;
  std::string input_kind;
  int input_draw = 0;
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
