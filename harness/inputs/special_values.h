#pragma once

#include "harness/inputs/expected.h"

namespace kassay {

// Puts zeros of both signs, and the special values that each arg asks for, into the drawn `inputs`: alone in a row,
// filling a row, and at the same place as each of another arg's.
// What an arg has too few rows for, it gets in a later `turn`.
void plant_special_values(const Invocation& invocation, Tensors& inputs, int turn, std::uint64_t seed);

// How many turns it takes for the arg to have met the others' special values, and to have had its `whole_rows` too.
int turns_of_special_values(const Invocation& invocation, const Arg& arg, bool whole_rows);

}  // namespace kassay
