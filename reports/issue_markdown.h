#pragma once

#include <string>

#include "harness/results/repro_report.h"

namespace kassay {

// ISSUE.md, in the form that the toolchain's tracker asks for.
std::string render_issue(const ReproReport& report);

}  // namespace kassay
