#pragma once

#include "harness/audit/test_audit.h"
#include "harness/support/files.h"

namespace kassay {

// Writes audit.json and audit.html, and prints a summary.
void report_audit(const Audit& audit, const fs::path& out);
int exit_status(const Audit& audit);

}  // namespace kassay
