#pragma once

#include "harness/results/results.h"
#include "harness/support/files.h"

namespace kassay {

// What a run is set against. Any of them may be empty.
struct ReviewFiles {
  fs::path baseline;  // Takes the history's place in the comparison.
  fs::path history;
  fs::path known;
};

// Throws UsageError if one of them cannot be used.
void check_review_files(const ReviewFiles& files);

// Compares, applies the known issues, and records a whole sweep in the history. A failure becomes one of the run's
// gaps, so that a finished sweep is never lost to it.
void review(RunResults& run, const ReviewFiles& files);

}  // namespace kassay
