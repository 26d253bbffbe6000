#pragma once

#include "harness/toolchains/toolchain.h"

namespace kassay {

// What a command-line compiler is made of.
struct CompilerFiles {
  std::vector<fs::path> files;
  std::vector<std::string> variables;  // Those that its wrapper scripts mention.
  std::string commands;                // What its driver says that it would run, without temporary names.
};

// Starts from the program, and from the programs that `dry_run` lists (gcc's and clang's -###, nvcc's --dryrun).
// Follows the files that scripts name and the libraries that executables load.
CompilerFiles find_compiler_files(const fs::path& program, const std::vector<std::string>& dry_run,
                                  const ToolchainSetup& setup);

}  // namespace kassay
