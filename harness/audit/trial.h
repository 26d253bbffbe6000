#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "harness/support/json.h"

namespace kassay {

// The alterations, as audit.json names them.
inline constexpr const char* kZeros = "zeros";
inline constexpr const char* kTwoPercent = "2%";

// One way to run one test. It is the request to python/kassay/audit/worker.py, and the journal's key.
struct Trial {
  std::string test;
  bool watched = true;    // Launches get guarded copies, and uninitialised memory is filled.
  bool poisoned = false;  // It is filled with a poison, not with zeros.
  std::string alteration;
  std::vector<std::string> kernels;  // Those whose writes are altered.
  std::string argument;              // The only output to alter, if any.
  bool first_launch_only = false;
  int usual_config = 0;              // An autotuner takes the first config that fits, from this one on,
  std::vector<std::string> configs;  // unless one of these is its own.
  std::string control;               // Names a repeat, which tells whether the test still passes.
  bool again = false;                // A repeat, which tells whether it still fails.

  [[nodiscard]] Json request() const;
};

struct AuditFinding {
  std::string kind;  // out-of-bounds, unwritten or config
  std::string kernel;
  std::string argument;
  std::string config;
  std::string detail;
};

struct LaunchedKernel {
  std::string name;
  int launches = 0;
  std::vector<std::string> outputs;  // The arguments that it changed.
};

// What a trial showed.
struct Observation {
  explicit Observation(const Json& reply);

  [[nodiscard]] bool passed() const { return outcome == "passed"; }
  [[nodiscard]] bool failed() const { return outcome == "failed"; }
  [[nodiscard]] bool went_wrong() const { return failed() || outcome == "died" || outcome == "timeout"; }

  // passed, failed, skipped, died (its process or its device), timeout, or trouble (no fault of the test's).
  std::string outcome;
  std::string message;
  std::vector<LaunchedKernel> kernels;  // In the order of their last launches.
  std::int64_t altered;                 // Elements whose value the alteration changed.
  std::int64_t unwatched;               // Launches that could not be watched.
  bool expects_exception;
  bool expects_mismatch;  // That exception is a failed assertion.
  bool read_only_zeros;   // The test read outputs, and all were zero.
  bool read_outputs;
  std::vector<AuditFinding> overflows;
  std::vector<AuditFinding> unwritten;                      // Outputs that the test read.
  std::vector<AuditFinding> left_poisoned;                  // Any buffers of launches, the partly written ones first.
  std::map<std::string, std::vector<std::string>> offered;  // By kernel, the configs that a search would have tried.
  std::vector<std::string> used;
  std::vector<std::string> passed_over;  // They do not fit the device, or the kernel rules them out.
};

// Thrown in place of an observation once the time budget is spent.
struct BudgetSpent {};

using RunTrial = std::function<Observation(const Trial&)>;

}  // namespace kassay
