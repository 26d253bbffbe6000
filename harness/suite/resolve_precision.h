#pragma once

#include "harness/suite/invocation.h"

namespace kassay {

// The toolchain's defaults that the text of the kernel's files does not rule out.
std::vector<const PrecisionRule*> precision_rules_for(const Suite& suite);

// Sets the invocation's precision: the defaults for its toolchain, options and args, with what its suite declares on
// top. Throws UsageError.
void resolve_precision(Invocation& invocation, const Scope& scope);

}  // namespace kassay
