#pragma once

#include <string>

#include "harness/repro/plan.h"

namespace kassay {

// What follows the kernel in a .cpp or .cu program: it makes the inputs, launches, and compares.
std::string cpp_driver(const Plan& fault, const Plan& control);

}  // namespace kassay
