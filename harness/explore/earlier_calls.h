#pragma once

#include "harness/suite/invocation.h"

// A kernel that keeps state may be right by itself, and wrong after a call with another shape.
namespace kassay {

// Listed variants that the same binary or wrapper serves with other shapes, strides or dtypes, in the order in which to
// call them before this one. They depend only on the suite, the variant and the seed.
std::vector<Variant> earlier_calls_for(const Invocation& invocation, std::uint64_t seed);

// Whether each shape is compiled or tuned anew, by a kernel whose files show no sign of keeping anything.
bool is_costly_to_call_again(const Suite& suite);

// Up to `count` of the indices in `group`, with as many values of each axis as they can have between them.
std::vector<std::size_t> varied_sample(const std::vector<Variant>& variants, std::vector<std::size_t> group,
                                       std::size_t count, std::uint64_t seed);

}  // namespace kassay
