#pragma once

#include <optional>
#include <string>

#include "harness/support/process.h"
#include "harness/toolchains/binary.h"
#include "harness/workers/worker.h"

namespace kassay {

// The verdict and the cause for a C++ or CUDA compiler that failed, or for a worker that died while compiling.
Binary diagnose_compile(const Ending& ending, const std::string& log);
struct LaunchFailure {
  Verdict verdict = Verdict::kError;
  std::string cause;  // Its first line makes the signature.
};

// For a reply to `launch` or `time` that is not ok.
LaunchFailure diagnose_launch(const Reply& reply);

// The line of a log that tells of a failed assertion, if there is one.
std::optional<std::string> assertion_in(const std::string& log);

// The first line of a message, without what differs between machines, variants and revisions: paths, line
// numbers, addresses, counts and the numbers of generated symbols.
std::string signature_of(const std::string& message);

}  // namespace kassay
