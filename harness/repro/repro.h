#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "harness/descriptors/descriptor.h"
#include "harness/results/repro_report.h"
#include "harness/support/files.h"
#include "harness/sweep/session.h"

namespace kassay {

struct ReproOptions {
  fs::path out;
  // For shrinking and cross-checks, shared by all the signatures. Each repro is written and run even when it is spent.
  double budget_seconds = 300;
  std::vector<std::string> signatures;  // Empty: all.
  int jobs = 0;                         // As in SweepOptions.
  fs::path cache;
  // Each replaces those compilers and variables of the run that it names.
  struct Compiler {
    std::map<std::string, std::string> paths;  // By toolchain.
    std::map<std::string, std::string> environment;

    [[nodiscard]] bool is_given() const { return !paths.empty() || !environment.empty(); }
  };
  Compiler bad;
  Compiler good;                                        // One that is believed not to have the fault.
  std::function<void(const std::string&)> on_progress;  // One line at a time.
};

// From the "repro" key of its descriptor.
IssueForm issue_form_of(const ToolchainDescriptor& toolchain);

// Writes the program and run.sh for each signature of a run or a bisection, each in a folder under `options.out`, and
// runs them. Calls `on_repro` as each ends. Throws UsageError if `source` is neither a run nor a bisection.
void make_repros(Session& session, const fs::path& source, const ReproOptions& options,
                 const std::function<void(const ReproReport&)>& on_repro);

}  // namespace kassay
