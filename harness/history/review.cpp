#include "harness/history/review.h"

#include <fmt/format.h>

#include "harness/history/compare.h"
#include "harness/history/history_file.h"
#include "harness/history/known_issues.h"
#include "harness/results/results_json.h"
#include "harness/support/interrupt.h"
#include "harness/support/text.h"

namespace kassay {
namespace {

template <typename Step>
void attempt_with(const fs::path& file, std::string_view name, RunResults& run, const Step& step) {
  try {
    if (!file.empty()) {
      step();
    }
  } catch (const Interrupted&) {
    run.interrupted = true;
  } catch (const std::exception& error) {
    run.gaps.push_back(fmt::format("the {} could not be used: {}", name, error.what()));
  }
}

void compare_with_baseline(RunResults& run, const fs::path& baseline) {
  Past past;
  const RunResults earlier = read_results(baseline);
  past.add_results(earlier, run.selection.empty() || run.selection == earlier.selection);
  compare_with_past(run, past);
}

void use_history(RunResults& run, const ReviewFiles& files) {
  const HistoryFile history(files.history);
  compare_with_past(run, history.recent(run));
  if (is_whole_sweep(run)) {
    history.record(run);
  }
}

}  // namespace

void check_review_files(const ReviewFiles& files) {
  if (!files.baseline.empty()) {
    read_results(files.baseline);
  }
  if (!files.known.empty()) {
    load_known_issues(files.known);
  }
  if (!files.history.empty()) {
    const HistoryFile opened(files.history);
  }
}

void review(RunResults& run, const ReviewFiles& files) {
  attempt_with(files.history, "history", run, [&] { use_history(run, files); });
  attempt_with(files.baseline, "baseline", run, [&] { compare_with_baseline(run, files.baseline); });
  attempt_with(files.known, "known issues", run,
               [&] { apply_known_issues(run, load_known_issues(files.known), utc_now().substr(0, 10)); });
}

}  // namespace kassay
