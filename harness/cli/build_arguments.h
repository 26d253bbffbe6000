#pragma once

#include <CLI/CLI.hpp>
#include <string>
#include <vector>

#include "harness/bisect/revision_builder.h"

namespace kassay {

// The options that say how a revision becomes a compiler.
class BuildArguments {
 public:
  // --repo, --build, --build-timeout, --build-cache-size, --clean and --submodule.
  void declare(CLI::App& command);

  // After parsing. Throws UsageError.
  [[nodiscard]] BuildRecipe recipe() const;
  [[nodiscard]] std::uint64_t cache_bytes() const { return cache_bytes_; }

 private:
  BuildRecipe recipe_;
  std::vector<std::string> submodules_;
  std::uint64_t cache_bytes_ = kDefaultBuildCacheBytes;
};

// --race-rate.
void declare_race_rate(CLI::App& command, double& rate);

}  // namespace kassay
