#pragma once

#include <string>

#include "harness/results/results.h"

namespace kassay {

// The findings grouped by signature, what could not be told, what changed, and the counts by verdict.
std::string render_terminal(const RunResults& run, bool colour);

// Standard output is a terminal, and NO_COLOR is not set.
bool wants_colour();
// To standard output. A reader that has gone away is no error.
void print_text(const std::string& text);

}  // namespace kassay
