#pragma once

#include <optional>
#include <string>

#include "harness/support/process.h"
#include "harness/toolchains/binary.h"

namespace kassay {

// The verdict and the cause for a C++ or CUDA compiler that failed, or for a worker that died while compiling.
Binary diagnose_compile(const Ending& ending, const std::string& log);
// The line of a log that tells of a failed assertion, if there is one.
std::optional<std::string> assertion_in(const std::string& log);

// The first line of a message, without what differs between machines, variants and revisions: paths, line
// numbers, addresses, counts and the numbers of generated symbols.
std::string signature_of(const std::string& message);

}  // namespace kassay
