#include "harness/results/results.h"

#include <algorithm>

namespace kassay {

std::map<Verdict, std::int64_t> count_verdicts(const RunResults& run) {
  std::map<Verdict, std::int64_t> counts;
  for (const auto& variant : run.variants) {
    ++counts[variant.verdict];
  }
  return counts;
}

int exit_status(const RunResults& run) {
  if (run.interrupted) {
    return kExitInterrupted;
  }
  if (run.incomplete) {
    return kExitUntold;
  }
  bool untold = !run.gaps.empty() || !run.lost.empty();
  bool something_ran = run.variants.empty() && run.shard.count > 1;
  for (const auto& variant : run.variants) {
    const Standing standing = standing_of(variant.verdict, run.settings.compile_only);
    if (standing == Standing::kFinding && variant.known.empty()) {
      return kExitFinding;
    }
    untold = untold || standing == Standing::kUntold;
    something_ran = something_ran || variant.verdict != Verdict::kUnsupported;
  }
  return untold || !something_ran ? kExitUntold : kExitFine;
}

int exit_status(std::span<const RunResults> runs) {
  for (const int status : {kExitInterrupted, kExitFinding, kExitUntold}) {
    if (std::ranges::any_of(runs, [&](const RunResults& run) { return exit_status(run) == status; })) {
      return status;
    }
  }
  return kExitFine;
}

bool is_whole_sweep(const RunResults& run) { return run.shard.count == 1 && !run.interrupted && !run.incomplete; }

}  // namespace kassay
