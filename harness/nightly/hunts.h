#pragma once

#include "harness/nightly/night.h"

namespace kassay {

// Hunts with the compiler that `built` names, for as long as its config allows. Causes that no earlier night met are
// added to `run` as findings. Trouble becomes one of its gaps.
void hunt_tonight(const NightlyConfig& config, const NightlyCompiler& compiler, const SweepOptions& built,
                  const NightHooks& hooks, RunResults& run);

}  // namespace kassay
