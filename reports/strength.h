#pragma once

#include <map>
#include <string>
#include <vector>

#include "harness/results/results.h"

namespace kassay {

// How strong the passes of one suite are. Each figure is that of the weakest.
struct SuiteStrength {
  std::string suite;
  std::map<std::string, double> smallest_errors;  // By output.
  std::string precision_met;
  int precision_rank = 0;

  [[nodiscard]] double weakest() const;
};

// For each suite that has a pass, the weakest first.
std::vector<SuiteStrength> strengths_of(const RunResults& run);
// For each suite that has a pass: its name, and the line that says what was not tried.
std::vector<std::pair<std::string, std::string>> not_tried_in(const RunResults& run);
// "0.0078", or "0 (exact)".
std::string smallest_error_text(double smallest_error);
// "y 0.0078, z 0 (exact)".
std::string describe_smallest_errors(const SuiteStrength& strength);

}  // namespace kassay
