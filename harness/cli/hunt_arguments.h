#pragma once

#include "harness/cli/sweep_arguments.h"
#include "harness/hunt/options.h"

namespace kassay {

// The options of a hunt that `run` does not have.
class HuntArguments {
 public:
  void declare(CLI::App& command);
  // After parsing. Throws UsageError.
  [[nodiscard]] HuntOptions options(const SweepOptions& sweep) const;

 private:
  HuntOptions given_;
  bool no_steering_ = false;
  std::string baseline_;
  std::string known_;
};

}  // namespace kassay
