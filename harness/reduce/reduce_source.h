#pragma once

#include "harness/repro/reduction.h"

namespace kassay {

// `reduction` with a new suite, whose source is as small as `tester`'s deadline allowed. If its source cannot be
// reduced, it gains only a note that says why.
Reduction reduce_source(Reduction reduction, const SweepOptions& bad, const VariantTester& tester);

// For a suite that gets no program: its source and the notes.
void describe_source(ReproReport& report, const Reduction& reduction);

// interesting.sh, which is the same for every repro.
std::string interestingness_script();

}  // namespace kassay
