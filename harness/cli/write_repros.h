#pragma once

#include <vector>

#include "harness/writeup/writeup.h"

namespace kassay {

// All that `kassay repro` does: make_repros, and an ISSUE.md in each folder. One report for each suite and signature.
std::vector<ReproReport> write_repros(Session& session, const fs::path& run_or_bisection, const ReproOptions& options);

}  // namespace kassay
