#pragma once

#include <CLI/CLI.hpp>
#include <string>
#include <vector>

#include "harness/sweep/session.h"

namespace kassay {

// The options that every command which sweeps has in common.
class SweepArguments {
 public:
  // --only, --set, --explore and --seed.
  void declare_selection(CLI::App& command);
  // --compiler, --env and --cache.
  void declare_environment(CLI::App& command);
  // --good-compiler and --good-env, for a command that needs a second compiler.
  void declare_good_compiler(CLI::App& command);
  // All of those, and the rest.
  void declare(CLI::App& command);

  // After parsing. These throw UsageError.
  [[nodiscard]] SweepOptions options() const;
  [[nodiscard]] Selection selection() const {
    return {only_, options_.settings.overrides, options_.settings.explore, options_.settings.seed};
  }
  [[nodiscard]] std::vector<Variant> variants(const std::vector<std::string>& suites_or_folders) const;
  // The same, where test files can be imported only with other options, such as those of a revision that was built.
  [[nodiscard]] std::vector<Variant> variants(const std::vector<std::string>& suites_or_folders,
                                              const SweepOptions& for_tests) const;
  // The same, but a bundle may stand in for the suites. It is then in options() too.
  [[nodiscard]] std::vector<Variant> variants_or_bundle(const std::vector<std::string>& paths);
  void check_compiler_names(const std::vector<Suite>& suites) const;

 private:
  SweepOptions options_;
  std::vector<std::string> only_;
  std::vector<std::string> compilers_;
  std::vector<std::string> environment_;
  std::string out_ = "kassay-out";
  std::string cache_;
};

class ShardArgument {
 public:
  void declare(CLI::App& command);
  // Only its index and count.
  [[nodiscard]] Shard parsed() const;
  // Cuts `variants` down to the shard.
  Shard apply(std::vector<Variant>& variants, const RunSettings& settings) const;

 private:
  std::string text_;
};

}  // namespace kassay
