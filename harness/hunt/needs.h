#pragma once

#include "harness/hunt/functions.h"

// A cause takes in every failure that needs its constructs, so they should say no more than is known of it.
namespace kassay {

// Of a reduced program. A fold's builtin is left out if the fault stays with another one.
// The caller has claimed one of the jobs.
Constructs needed_constructs(const generator::Dialect& dialect, ProgramRunner& runner, const FailingProgram& failing,
                             int jobs);

}  // namespace kassay
