#pragma once

#include <atomic>

#include "harness/toolchains/toolchain.h"

namespace kassay {

// Runs a command-line compiler, and asks it and its linker what they read.
class CompilerCommand {
 public:
  explicit CompilerCommand(const ToolchainSetup& setup) : setup_(setup) {}

  // Adds the kernel's flags to `words`. The result holds `output`, which must lie in a folder of its own.
  Binary run(const std::vector<std::string>& words, const CompileJob& job, const fs::path& output);

 private:
  const ToolchainSetup& setup_;
  std::atomic<bool> linker_lists_files_{true};  // GNU ld does from 2.35.
};

}  // namespace kassay
