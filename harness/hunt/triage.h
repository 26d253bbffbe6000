#pragma once

#include "harness/hunt/program_runner.h"
#include "harness/support/process.h"

namespace kassay {

// Gives each waiting failure to a cause. A new cause is reduced, and its suite written under the hunt's folder.
// Past the deadline, failures are grouped with no compile. `hunt` is whole wherever Ctrl-C stops this.
void triage(const HuntOptions& options, ProgramRunner& runner, HuntResults& hunt, Clock::time_point deadline);

}  // namespace kassay
