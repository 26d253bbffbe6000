#pragma once

#include <optional>
#include <string>
#include <vector>

#include "harness/repro/program_spec.h"
#include "harness/support/process.h"

namespace kassay {

// One variant to write a program for.
struct ProgramVariant {
  Invocation invocation;
  std::optional<DrawnCase> drawn;  // None if nothing is launched.
  std::string label;               // "threads = 256"
};

struct ProgramRequest {
  const ProgramVariant& fault;
  const ProgramVariant* control;  // May be null.
  Symptom symptom;
  ProgramStyle style;
  std::string title;
  std::string arch;         // For CUDA.
  Environment environment;  // The run's own variables.
};

struct Program {
  std::string name;  // Of the one in `files` that is the program.
  ReproFiles files;
  // What comes between the compiler and the program's name; for Python, after that name.
  std::vector<std::string> fault_words;
  std::vector<std::string> control_words;
  bool exact = true;
  bool needs_gpu = false;
  std::vector<std::string> notes;
};

// For C++ and CUDA.
Program write_cpp_program(const ProgramRequest& request);
// Asks the writer in python/kassay/repro.
Program write_python_program(const ProgramRequest& request);

}  // namespace kassay
