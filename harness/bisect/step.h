#pragma once

#include <string>
#include <vector>

#include "harness/bisect/revision_builder.h"
#include "harness/bisect/search_options.h"

namespace kassay {

// The exit statuses that `git bisect run` understands.
inline constexpr int kStepGood = 0;
inline constexpr int kStepBad = 1;
inline constexpr int kStepSkip = 125;
inline constexpr int kStepAbort = 128;

struct StepRequest {
  BuildRecipe recipe;
  std::string revision = "HEAD";
  // At least one of these: the fault's signature, and a revision that has it.
  std::string signature;
  std::string bad;
  double race_rate = SearchOptions().race_rate;
  BuilderOptions builder;
};

struct StepOutcome {
  int status = kStepSkip;
  std::string reason;
};

// Bad if a variant has the signature, good if all are fine, and otherwise a skip: another fault says nothing about
// this one.
StepOutcome step_outcome(const RunResults& run, const std::string& signature);

// One step of `git bisect run`. With `bad`, only the variants that have the fault there are judged. Throws UsageError.
StepOutcome bisect_step(std::vector<Variant> variants, const StepRequest& request, SweepOptions options);

}  // namespace kassay
