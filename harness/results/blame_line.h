#pragma once

#include <string>

#include "harness/results/blame.h"

namespace kassay {

// "layer triton, pass TritonGPUCoalesce; goes away with -O1; already fixed in 3.7.0"
std::string blame_line(const Blame& blame);

}  // namespace kassay
