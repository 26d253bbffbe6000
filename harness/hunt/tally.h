#pragma once

#include "harness/hunt/search.h"

namespace kassay {

// Adds a program to the hunt's counts, coverage, refusals and gaps, and each of its failures to `waiting`.
void count_program(HuntResults& hunt, const TriedProgram& tried);

}  // namespace kassay
