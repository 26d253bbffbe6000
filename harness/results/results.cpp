#include "harness/results/results.h"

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

bool is_whole_sweep(const RunResults& run) { return run.shard.count == 1 && !run.interrupted && !run.incomplete; }

}  // namespace kassay
