#pragma once

#include "harness/history/past.h"

namespace kassay {

// Fills in each variant's change, trend and past, and the run's lost coverage, replacing any earlier comparison.
void compare_with_past(RunResults& run, const Past& past);

}  // namespace kassay
