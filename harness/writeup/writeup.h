#pragma once

#include "harness/descriptors/descriptor.h"
#include "harness/repro/options.h"
#include "harness/results/repro_report.h"
#include "harness/sweep/session.h"

namespace kassay {

// From the "repro" key of its descriptor.
IssueForm issue_form_of(const ToolchainDescriptor& toolchain);

// Blames each signature of a run or a bisection. For each cause it writes a program and run.sh into a folder under
// `options.out`, and runs them. Calls `on_repro` as each ends. Throws UsageError if `source` is neither a run nor a
// bisection.
void make_repros(Session& session, const fs::path& source, const ReproOptions& options,
                 const std::function<void(const ReproReport&)>& on_repro);

}  // namespace kassay
