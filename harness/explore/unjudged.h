#pragma once

#include "harness/results/results.h"
#include "harness/suite/invocation.h"

namespace kassay {

// Nobody asked for a derived variant. So if it cannot be judged, or the kernel itself declines it, this makes it
// `unsupported`, with the reason. Trouble with the machine at a launch stays an `error`.
void excuse_if_unjudged(const Invocation& invocation, VariantResult& result);

}  // namespace kassay
