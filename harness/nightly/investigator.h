#pragma once

#include "harness/nightly/night.h"
#include "harness/sweep/session.h"

namespace kassay {

// Bisects each signature and writes its repro, the newest first, within the config's limits. What is settled goes
// into the history, and is shown again on later nights; what the limits cut short is taken up on the next.
void investigate_night(Session& session, const NightlyConfig& config, const std::vector<NightlySweep>& sweeps,
                       std::vector<RunResults>& runs, const NightHooks& hooks);

}  // namespace kassay
