#pragma once

#include <string>
#include <vector>

#include "harness/results/results.h"
#include "harness/support/files.h"

namespace kassay {

struct NamedShard {
  std::string name;  // For messages.
  RunResults results;
};

// Joins the shards of one sweep. If any is missing or unfinished, the result is `incomplete` and its gaps say which.
// Throws UsageError if a shard is repeated or belongs to another sweep.
RunResults merge_shards(std::vector<NamedShard> shards);

// The same for runs' folders, whose artifacts are copied under `out`. A folder with no results is a missing shard.
RunResults merge_folders(const std::vector<fs::path>& folders, const fs::path& out);

// Sweeps of different suites, as one. Their times add up.
RunResults join_runs(std::vector<RunResults> runs);

}  // namespace kassay
