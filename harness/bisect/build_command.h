#pragma once

#include <optional>
#include <string>

#include "harness/results/bisect_results.h"
#include "harness/support/process.h"

namespace kassay {

struct BuildPlaces {
  fs::path source;
  fs::path prefix;
  fs::path log;
};

struct BuildOutcome {
  std::string failure;  // Empty if it succeeded.
  bool cut_short = false;
};

// What {rev} and KASSAY_REV hold: the commit whose tree is built, or the release.
const std::string& built_name(const Revision& revision);

// Throws OutOfTime if `deadline` comes before the recipe's own time limit and is reached.
BuildOutcome run_build(const BuildRecipe& recipe, const Revision& revision, const BuildPlaces& places,
                       std::optional<Clock::time_point> deadline);

}  // namespace kassay
