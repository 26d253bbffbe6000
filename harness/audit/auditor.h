#pragma once

#include "harness/audit/test_audit.h"
#include "harness/support/process.h"

namespace kassay {

struct AuditOptions {
  std::vector<std::string> pytest_arguments;
  Command worker;  // Without those arguments.
  Environment environment;
  fs::path out = "kassay-out";
  int jobs = 1;
  double timeout = 300;
  double seconds = 1e9;
  std::size_t most_configs = 1'000'000;  // Of each kernel, for each test.
  bool resume = false;
};

// Judges every test, and then tries the autotuners' other configs. After Ctrl-C it returns what it has.
Audit run_audit(const AuditOptions& options);

}  // namespace kassay
