#pragma once

#include "harness/inputs/draw.h"

namespace kassay {

bool has_examples(const Invocation& invocation);

// As draw_tensor, but an arg's `example` is its `given` input, and sets the scale of the others.
ValuePtr draw_like_example(const Arg& arg, const Draw& draw, std::uint64_t seed);

}  // namespace kassay
