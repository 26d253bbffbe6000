#pragma once

#include "harness/inputs/expected.h"

namespace kassay {

// Puts zeros of both signs, and the special values that each arg asks for, into the drawn `inputs`: alone in a row,
// filling a row, and at the same place as each of another arg's.
void plant_special_values(const Invocation& invocation, Tensors& inputs, std::uint64_t seed);

}  // namespace kassay
