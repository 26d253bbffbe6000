#pragma once

#include "harness/hunt/program_runner.h"

// A result names every wrong output, and so says of each function in a program whether it is wrong.
namespace kassay {

struct FailingProgram {
  generator::Program program;
  VariantResult result;
  bool fails_in_passes = false;  // A watched compile is enough to show it.
  bool is_reduced = false;       // No smaller one fails alike.
};

// Those with these places in the program. No place at all stands for every one.
generator::Program only_functions(const generator::Program& program, const std::set<int>& places);

// Some functions of a program, and what came of them.
struct ProgramPart {
  std::set<int> places;  // Empty: all.
  VariantResult result;
  bool fails_in_passes = false;
};

// A function that stops the compiler's passes would hide the others, so it is taken out and they are run without it.
// `result` is of the whole program. That is a part too if there is no such function, or if none shows its fault.
std::vector<ProgramPart> parts_of(const generator::Dialect& dialect, ProgramRunner& runner,
                                  const generator::Program& program, const VariantResult& result, SharedMemory& stage);

// Each as a program of its own. None if the failure is not a matter of outputs.
std::vector<FailingProgram> wrong_functions(const FailingProgram& failing);

// Whether edits of this program can be tried many to a compile.
bool can_share_compile(const generator::Dialect& dialect, const FailingProgram& failing);

struct EditedProgram {
  generator::Program program;
  bool can_share = false;
  bool needs_only_passes = false;
  bool is_meant_to_hang = false;
};

// An edit of this program, to be tried as cheaply as its failure allows.
EditedProgram edit_of(const generator::Dialect& dialect, const FailingProgram& failing, generator::Program edited);

// In as few compiles as keep so many jobs busy. The caller has claimed one of those.
std::vector<VariantResult> run_together(const generator::Dialect& dialect, ProgramRunner& runner,
                                        const std::vector<EditedProgram>& programs, int jobs);

}  // namespace kassay
