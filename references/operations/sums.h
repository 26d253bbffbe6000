#pragma once

#include "references/operations/arithmetic_model.h"

namespace kassay {

// A sum in progress, with what its bound needs.
struct RunningSum {
  Bounded total;
  double magnitude = 0;  // Of the finite terms.
  double terms = 0;      // Adding an exact zero rounds nothing, so those are not counted.

  void add(const Value& value, std::int64_t i) {
    const Bounded term = bounded_at(value, i);
    const double size = value.sum ? value.sum->magnitudes[i] : std::abs(term.value);
    total = {total.value + term.value, total.error + term.error};
    magnitude += std::isfinite(size) ? size : 0;
    terms += size != 0 || term.error != 0 ? 1 : 0;
  }
};

// Bounds each sum, and leaves the result open to further terms. `quantum` is given if all the terms were exact.
Value finish_sums(const Shape& shape, const std::vector<RunningSum>& sums, std::optional<int> quantum,
                  const SumModel& model);
// The quantum of a tensor of exact terms.
std::optional<int> exact_quantum(const Value& terms);

}  // namespace kassay
