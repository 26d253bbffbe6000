#pragma once

#include "harness/hunt/program_runner.h"
#include "harness/support/process.h"

namespace kassay {

struct FailingProgram {
  generator::Program program;
  VariantResult result;
};

// Makes a program as small as it will go with its symptom unchanged. Every step is a valid program with a known answer.
// It takes the same steps for any number of jobs. False if the deadline came first.
bool reduce_program(const generator::Dialect& dialect, ProgramRunner& runner, FailingProgram& failing,
                    Clock::time_point deadline);

}  // namespace kassay
