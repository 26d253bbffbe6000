#pragma once

#include "harness/writeup/repro_writer.h"

namespace kassay {

// One signature of a run or a bisection, after blame.
struct BlamedFault {
  ReproReport report;                   // As far as it is known without a program.
  std::optional<ReproSubject> subject;  // None if its suite or compiler cannot be had; `report.trouble` says why.
  BlamedFinding blamed;
};

// Blames each signature, within `seconds` in all. Throws UsageError if `source` is neither a run nor a bisection.
std::vector<BlamedFault> blame_faults(Session& session, const fs::path& source, const ReproOptions& options,
                                      double seconds);

// Leaves the first of those with one cause, and names the others in its report.
void merge_by_cause(std::vector<BlamedFault>& faults);

}  // namespace kassay
