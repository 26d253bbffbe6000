#pragma once

#include "harness/hunt/functions.h"
#include "harness/support/process.h"

namespace kassay {

// With only the output that was wrong, if it has others and one was.
std::optional<generator::Program> wrong_part_of(const generator::Dialect& dialect, const FailingProgram& failing);

// Makes each program as small as it will go by the deadline, with its symptom unchanged. Every step is a valid program
// with a known answer. They share the jobs, and each takes the same steps for any number of those.
void reduce_programs(const generator::Dialect& dialect, ProgramRunner& runner,
                     const std::vector<FailingProgram*>& programs, Clock::time_point deadline);

}  // namespace kassay
