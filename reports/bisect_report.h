#pragma once

#include <string>

#include "harness/results/bisect_results.h"

namespace kassay {

std::string render_bisect_terminal(const BisectResults& results);
// For summary.md.
std::string render_bisect_markdown(const BisectResults& results);
std::string render_bisect_html(const BisectResults& results, const fs::path& templates);

// bisect.json, summary.md and report.html.
void write_bisection(const BisectResults& results, const fs::path& folder);

}  // namespace kassay
