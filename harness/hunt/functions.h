#pragma once

#include "harness/hunt/program_runner.h"

// A result names every wrong output, and so says of each function in a program whether it is wrong.
namespace kassay {

struct FailingProgram {
  generator::Program program;
  VariantResult result;
  bool is_reduced = false;  // No smaller one fails alike.
};

// Each as a program of its own. None if the failure is not a matter of outputs.
std::vector<FailingProgram> wrong_functions(const FailingProgram& failing);

// Whether edits of this program can be tried many to a compile.
bool can_share_compile(const generator::Dialect& dialect, const FailingProgram& failing);

struct EditedProgram {
  generator::Program program;
  bool can_share = false;
};

// As ProgramRunner::run_edited, but in as few compiles as keep the jobs busy.
std::vector<VariantResult> run_together(const generator::Dialect& dialect, ProgramRunner& runner,
                                        const std::vector<EditedProgram>& programs);

}  // namespace kassay
