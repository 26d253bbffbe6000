#pragma once

#include <CLI/CLI.hpp>

#include "harness/slurm/slurm_sweep.h"

namespace kassay {

// --shards, --sbatch, --retries and --wait.
void declare_slurm_options(CLI::App& command, SlurmSettings& slurm);

}  // namespace kassay
