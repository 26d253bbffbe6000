#pragma once

#include "harness/generator/program.h"

namespace kassay::generator {

struct Range {
  Integer least = 0;
  Integer most = 0;

  [[nodiscard]] Integer size() const { return std::max(magnitude(least), magnitude(most)); }
};

// What a statement came to.
struct Known {
  Tensor last;  // Its last value; for an output, the right answer. Zeros if it never ran.
  Range range;  // Over all the times that it ran.
  bool ran = false;
};

// Runs a program whose types fit. Throws Invalid if it has undefined behaviour, or if its answer depends on the order
// of a sum.
std::vector<Known> evaluate(const Program& program);

}  // namespace kassay::generator
