#pragma once

#include "harness/inputs/drawn_case.h"
#include "harness/sweep/sweep.h"

namespace kassay {

// Runs suites' Python and C++ functions in worker processes, which last as long as the returned object.
// It may be called from several threads.
FunctionCaller make_function_caller(const SweepOptions& options);

}  // namespace kassay
