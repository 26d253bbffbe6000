#pragma once

#include <string>

#include "harness/repro/compilers.h"
#include "harness/repro/program.h"
#include "harness/results/repro_report.h"

namespace kassay {

// The text of run.sh. `settings` are those of the run; only variables that hold no path or secret are carried over.
std::string write_run_script(const ProgramRequest& request, const Program& program, const RunSettings& settings);

// A run.sh that only says why there is no program, and exits 2.
std::string write_no_program_script(const std::string& reason);

struct ScriptRun {
  int status = 2;
  std::string output;  // With no path in it.
  bool control_passed = false;
  bool reached_verdict = false;  // The failing variant ran to its end.
};

// Runs FOLDER/run.sh, with its control unless `only_fault` is set.
ScriptRun run_script(const fs::path& folder, const Environment& environment, bool only_fault, double timeout);

}  // namespace kassay
