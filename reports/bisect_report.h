#pragma once

#include <string>

#include "harness/results/bisect_results.h"

namespace kassay {

std::string render_bisect_terminal(const BisectResults& results);
// For summary.md.
std::string render_bisect_markdown(const BisectResults& results);

}  // namespace kassay
