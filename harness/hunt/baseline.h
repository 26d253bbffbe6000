#pragma once

#include "harness/hunt/program_runner.h"

// The causes that an earlier hunt found.
namespace kassay {

// As not yet met, with paths from the new hunt's folder. Throws UsageError.
std::vector<HuntCause> causes_of_baseline(const HuntOptions& options);

// Runs their suites. One that is fixed, or can no longer be tried, is dropped: it would take in every new fault in its
// constructs. The others are copied, so that only the latest hunt of a series need be kept.
void take_over_baseline(const HuntOptions& options, ProgramRunner& runner, HuntResults& hunt);

}  // namespace kassay
