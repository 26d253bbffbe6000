#pragma once

#include "harness/repro/options.h"
#include "harness/results/hunt_results.h"
#include "harness/results/repro_report.h"
#include "harness/sweep/session.h"

namespace kassay {

inline constexpr double kMostHuntSeconds = 1e8;

struct HuntOptions {
  std::string toolchain;
  SweepOptions sweep;
  // It ends at whichever comes first. 0: no limit. Shards share the programs, and each has all of the time.
  std::int64_t programs = 0;
  double seconds = 0;
  std::vector<std::int64_t> numbers;  // If there are any, only these programs.
  std::string mode = "both";          // Or "matrix" or "random".
  bool steers = true;
  double cause_seconds = 180;  // For reducing and blaming one cause.
  bool offline = false;        // As in ReproOptions.
  Shard shard;
  fs::path baseline;  // The folder of a hunt whose causes are not new.
  fs::path known;     // A file of known issues.
  std::string series;

  std::function<void(const std::string& line)> say;
  std::function<std::vector<ReproReport>(Session&, const fs::path& run, const ReproOptions&)> write_repros;
};

}  // namespace kassay
