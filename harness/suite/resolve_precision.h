#pragma once

#include "harness/suite/invocation.h"

namespace kassay {

// The defaults for the invocation's toolchain and args, with what its suite declares on top. Throws UsageError.
Precision resolve_precision(const Invocation& invocation, const Scope& scope);

}  // namespace kassay
