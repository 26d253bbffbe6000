#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "harness/repro/options.h"
#include "harness/results/repro_report.h"
#include "harness/sweep/session.h"

namespace kassay {

// A compiler, ready to sweep with for as long as this lives.
struct ReadyCompiler {
  SweepOptions options;
  std::string name;  // A revision, or empty if its own version says enough.
  std::shared_ptr<const void> hold;
};

// One signature, with what its run or bisection knows of it.
struct RecordedFault {
  ReproReport report;  // Filled in as far as the results go.
  fs::path suite_file;
  std::vector<VariantResult> failures;  // Never empty.
  std::vector<VariantResult> others;    // The suite's other variants, on the same compiler.
  CompilerInfo compiler;
  std::string system;
  std::vector<DeviceInfo> devices;
  // These may build a revision, and throw if that fails.
  std::function<ReadyCompiler()> bad;
  std::function<ReadyCompiler()> good;  // Null if none is known.
};

// Throws UsageError.
std::vector<RecordedFault> read_recorded_faults(const fs::path& run_or_bisection, const ReproOptions& options);

}  // namespace kassay
