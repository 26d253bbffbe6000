#pragma once

#include <string>

#include "harness/repro/program_spec.h"

namespace kassay {

// What follows the kernel in a .cpp or .cu program: it makes the inputs, launches, and compares.
std::string cpp_driver(const ProgramSpec& fault, const ProgramSpec& control);

}  // namespace kassay
