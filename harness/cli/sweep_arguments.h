#pragma once

#include <CLI/CLI.hpp>
#include <string>
#include <vector>

#include "harness/execution/sweep.h"

namespace kassay {

// The options that every command which sweeps has in common.
class SweepArguments {
 public:
  // --only and --set.
  void declare_selection(CLI::App& command);
  // Those, and --out, --compiler, --env, --jobs, --seed, --timeout, --compile-only, --cache and the rest.
  void declare(CLI::App& command);

  // After parsing. These throw UsageError.
  [[nodiscard]] SweepOptions options() const;
  [[nodiscard]] Selection selection() const { return {only_, options_.settings.overrides}; }
  [[nodiscard]] std::vector<Variant> variants(const std::vector<std::string>& suites_or_folders) const;

 private:
  SweepOptions options_;
  std::vector<std::string> only_;
  std::vector<std::string> compilers_;
  std::vector<std::string> environment_;
  std::string out_ = "kassay-out";
  std::string cache_;
};

}  // namespace kassay
