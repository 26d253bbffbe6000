#pragma once

#include "harness/results/bisect_results.h"

namespace kassay {

// Adds a bisection's conclusions and timeline to what a night found out.
void summarise_bisection(const BisectResults& results, Investigation& investigation);

}  // namespace kassay
