#pragma once

#include "harness/hunt/options.h"
#include "harness/slurm/slurm_sweep.h"

namespace kassay {

// Adds hunts of one toolchain up, and copies one suite and report for each cause into `out`.
// Throws UsageError if they do not belong together.
HuntResults merge_hunts(const std::vector<fs::path>& folders, const fs::path& out);

// As run_hunt(), but each shard is a Slurm task.
HuntResults hunt_on_slurm(const HuntOptions& options, const SlurmSettings& slurm);

}  // namespace kassay
