#pragma once

#include <string>

#include "harness/support/process.h"
#include "harness/toolchains/binary.h"
#include "harness/workers/worker.h"

namespace kassay {

// The verdict and the cause for a C++ or CUDA compiler that failed. `arch` is the GPU that it was to compile for.
Binary diagnose_compile(const Ending& ending, const std::string& log, const std::string& arch = "");
// The same for an adapter's reply to `compile` or `probe` that is not ok, or for its death.
Binary diagnose_adapter_compile(const Reply& reply, const std::string& arch);

struct LaunchFailure {
  Verdict verdict = Verdict::kError;
  std::string cause;  // Its first line makes the signature.
};

// For a reply to `launch` or `time` that is not ok.
LaunchFailure diagnose_launch(const Reply& reply);

}  // namespace kassay
