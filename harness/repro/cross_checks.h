#pragma once

#include <string>
#include <vector>

#include "harness/descriptors/descriptor.h"
#include "harness/repro/symptom.h"
#include "harness/results/repro_report.h"
#include "harness/support/process.h"

namespace kassay {

// Outcomes that blame reads, and the start of one check's name.
inline constexpr const char* kPasses = "passes";
inline constexpr const char* kFailsToo = "fails too";
inline constexpr const char* kFoundNothing = "found nothing";
inline constexpr const char* kSecondCompiler = "Second compiler";

struct CrossCheckRequest {
  fs::path folder;  // Of a repro that shows its fault.
  const ToolchainDescriptor* toolchain = nullptr;
  Symptom symptom;
  bool may_race = false;  // It is flaky, or its source speaks of threads.
  bool on_gpu = false;
  Environment environment;     // Under which run.sh uses the bad compiler.
  double timeout = 0;          // For one run of it.
  Clock::time_point deadline;  // After this, only the checks of C++ and CUDA are made, which are quick.
};

// Runs the repro in other ways, to tell a fault of the compiler from one of the kernel.
std::vector<CrossCheck> run_cross_checks(const CrossCheckRequest& request);

}  // namespace kassay
