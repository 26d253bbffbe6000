#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "harness/nightly/config.h"
#include "harness/results/hunt_results.h"
#include "harness/writeup/writeup.h"

namespace kassay {

// One compiler's sweep, ready to start.
struct NightlySweep {
  NightlyCompiler compiler;
  SweepOptions options;  // With {src}, {prefix} and {rev} not filled in. `out` is the compiler's folder.
  std::vector<std::string> only;
  std::vector<Variant> variants;
  // If set, it gives the variants once the compiler is built, since test files may import that.
  std::function<std::vector<Variant>(const SweepOptions& built)> find_variants;
};

// What a night needs from the reports, which only the command line may use.
struct NightHooks {
  std::function<void(const std::string& line)> say;
  std::function<void(std::span<const RunResults>)> write_reports;
  std::function<void(const BisectResults&, const fs::path& folder)> write_bisection;
  std::function<void(const HuntResults&, const fs::path& folder)> write_hunt;
  std::function<std::vector<ReproReport>(Session&, const fs::path& source, const ReproOptions&)> write_repros;
};

// Sweeps each compiler, compares with the history, bisects and writes repros, and then hunts. Reports are written after
// each of those steps. Trouble with one compiler becomes a gap in its run, and the others go on.
std::vector<RunResults> run_night(const NightlyConfig& config, std::vector<NightlySweep> sweeps,
                                  const NightHooks& hooks);

// A new folder under `out`, named after the present time.
fs::path make_night_folder(const fs::path& out);
// Points the link `latest`, beside the folder, at it. False if a file or folder has that name.
bool mark_latest_night(const fs::path& night);

}  // namespace kassay
