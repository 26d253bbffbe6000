#pragma once

#include "harness/explore/axis_roles.h"
#include "harness/results/results.h"
#include "harness/suite/invocation.h"

namespace kassay {

// What one judged variant adds to its suite's coverage. `sizes` are from sizes_in().
Coverage coverage_of(const Invocation& invocation, const std::vector<Slot>& sizes, bool drew_specials);

}  // namespace kassay
