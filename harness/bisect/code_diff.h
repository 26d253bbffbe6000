#pragma once

#include "harness/results/bisect_results.h"

namespace kassay {

// Sets the transition's diff from the generated code kept under `out`, or adds a note on why it has none.
void add_code_diff(Transition& transition, const fs::path& out);

}  // namespace kassay
