#pragma once

#include "harness/hunt/program_runner.h"
#include "harness/support/process.h"

// What a cause leaves in the hunt's folder.
namespace kassay {

// Whether it is a hang, and a cause's time is too short for tries that each take the whole time limit.
bool is_too_slow(const VariantResult& result, const HuntOptions& options);

// Names the cause, and writes its suite.
void write_cause(const HuntOptions& options, HuntCause& cause, std::int64_t number, generator::Program program);

// Blames these causes, many at once, and writes the report of each whose suite shows the fault again.
// Blame ends at the deadline, but the reports are written all the same, except for causes that were guessed.
void write_reports(const HuntOptions& options, ProgramRunner& runner, const std::vector<HuntCause*>& causes,
                   Clock::time_point deadline);

}  // namespace kassay
