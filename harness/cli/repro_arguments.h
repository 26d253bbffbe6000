#pragma once

#include "harness/cli/sweep_arguments.h"
#include "harness/repro/options.h"

namespace kassay {

// What `repro` and `blame` both take.
struct ReproArguments {
  std::string source;
  std::string out;
  SweepArguments bad;
  SweepArguments good;
  ReproOptions given;

  void declare(CLI::App& command);
  // Throws UsageError.
  [[nodiscard]] ReproOptions options() const;
};

}  // namespace kassay
