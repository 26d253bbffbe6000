#pragma once

#include "harness/hunt/functions.h"
#include "harness/support/process.h"

namespace kassay {

// With only the output that was wrong, if it has others and one was.
std::optional<generator::Program> wrong_part_of(const generator::Dialect& dialect, const FailingProgram& failing);

// Makes a program as small as it will go by the deadline, with its symptom unchanged. Every step is a valid program
// with a known answer. It asks before each step how many jobs it has, and takes the same steps for any number.
// The caller has claimed one of them.
void reduce_program(const generator::Dialect& dialect, ProgramRunner& runner, FailingProgram& failing,
                    const std::function<int()>& jobs, Clock::time_point deadline);

}  // namespace kassay
