#pragma once

#include <string>
#include <vector>

#include "references/expectation.h"

namespace kassay {

// What one output's checks can see, over all kinds of input together.
struct Sensitivity {
  // A wrong result that every kind would accept; empty if none was found.
  std::string blind_spot;
  // Both are relative to the larger of an element and the output's root mean square.
  double spacing = 0;  // Of the output's dtype.
  double bound = 0;    // Of the element that is checked most loosely, on the kind that checks it best.

  // An error of this size in any one element would be seen, even against the kernel's own error. That is `used` of
  // the bound in a sample of the elements, so it may be somewhat more in others.
  [[nodiscard]] double smallest_error(double used = 0) const { return spacing + bound * (1 + std::min(2 * used, 1.0)); }
};

// With `on_one_kind`, the bound is instead the loosest element's on the best single kind that checks them all. That
// holds even for a fault that strikes another element on each kind, such as the largest.
Sensitivity measure_sensitivity(const std::vector<const Expectation*>& kinds, bool on_one_kind = false);

}  // namespace kassay
