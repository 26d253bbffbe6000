#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "harness/results/bisect_results.h"
#include "harness/slurm/slurm_sweep.h"
#include "harness/suite/yaml.h"

namespace kassay {

inline constexpr int kNightlyVersion = 1;

struct NightlyCompiler {
  Place place;
  std::string name;  // Of its folder, and of its series in the history.
  std::vector<fs::path> suites;
  std::vector<std::string> arguments;  // Options of `kassay run`: the night's, then its own.
  BuildRecipe recipe;
  std::string ref = "HEAD";
  std::string update;                   // A command, run in the repository first.
  std::map<std::string, double> hunts;  // Seconds, by toolchain.

  // If not, it is used as it is installed.
  [[nodiscard]] bool has_revisions() const { return !recipe.repo.empty() || !recipe.package.empty(); }
};

struct InvestigationLimits {
  double bisect_seconds = 3600;  // For all of a night's bisections.
  double repro_seconds = 600;    // For all of its shrinking.
  int signatures = 10;
};

// Paths are absolute.
struct NightlyConfig {
  fs::path folder;  // The file's own.
  fs::path out;
  fs::path history;
  fs::path known;  // May be empty.
  std::vector<NightlyCompiler> compilers;
  InvestigationLimits limits;
  std::optional<SlurmSettings> slurm;
};

// These throw UsageError with `file:line:` and the cause.
NightlyConfig load_nightly_config(const fs::path& file);
NightlyConfig parse_nightly_config(const YamlNode& root, const fs::path& folder);

}  // namespace kassay
