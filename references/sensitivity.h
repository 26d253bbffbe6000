#pragma once

#include <string>
#include <vector>

#include "references/expectation.h"

namespace kassay {

// What one output's checks can see, over all kinds of input together.
struct Sensitivity {
  // A wrong result that every kind would accept; empty if none was found.
  std::string blind_spot;
  // An error of this size in any one element would be seen. It is relative to the larger of that element and the
  // output's root mean square.
  double smallest_error = 0;
};

Sensitivity measure_sensitivity(const std::vector<const Expectation*>& kinds);

}  // namespace kassay
