#pragma once

#include <string>
#include <string_view>

#include "harness/results/repro_report.h"

namespace kassay {

// ISSUE.md, for the project that is blamed, in the form that its tracker asks for.
std::string render_issue(const ReproReport& report);

// Whether an ISSUE.md opens with a reason not to send it. A history keeps only the text.
bool has_warning(std::string_view issue);

// Where ISSUE.md cuts the program's output, this file beside it has all of it.
inline constexpr const char* kWholeOutputFile = "output.txt";
// Empty if nothing is cut.
std::string whole_output_if_cut(const ReproReport& report);

}  // namespace kassay
