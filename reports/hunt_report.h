#pragma once

#include "harness/results/hunt_results.h"

namespace kassay {

// Writes summary.md, and gives the same for a terminal.
std::string report_hunt(const HuntResults& hunt, const fs::path& out);

}  // namespace kassay
