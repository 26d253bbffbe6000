#pragma once

#include <CLI/CLI.hpp>
#include <string>

#include "harness/history/review.h"
#include "harness/suite/variant.h"

namespace kassay {

// What follows a sweep or a merge: the comparison with earlier runs, the known issues, and the reports.
class Conclusion {
 public:
  // --baseline, --history, --series and --known.
  void declare(CLI::App& command);
  // For before the sweep. Throws UsageError if the baseline, the history or the known issues cannot be used.
  void check() const;
  // Writes results.json, junit.xml, summary.md and report.html, even if the history fails, which becomes a gap.
  // What `selection` leaves out is not lost coverage. Shards and interrupted runs are not recorded in the history.
  void finish(RunResults& run, const fs::path& out, const Selection& selection) const;
  [[nodiscard]] ReviewFiles files() const { return {baseline_, history_, known_}; }

 private:
  std::string baseline_;
  std::string history_;
  std::string series_;
  std::string known_;
};

// The terminal summary, and where the rest is.
void print_conclusion(const RunResults& run, const fs::path& out);

}  // namespace kassay
