#pragma once

#include "harness/inputs/expected.h"

namespace kassay {

// Questions that go back to the suite's own functions and expressions, about one set of inputs.

// By element, whether the output's `accept` function rejects it. `after` is an image that holds the outputs.
Array<std::uint8_t> rejected_by_accept(const Invocation& invocation, const Arg& output, Tensors inputs,
                                       const std::byte* after, const FunctionCaller& call);

// For each output in which the reference function, run in the kernel's own dtypes, is not as `expected`: how it is not.
// Nothing for a function that cannot be run so.
std::map<std::string, std::string> faults_of_native_reference(const Invocation& invocation, const Tensors& inputs,
                                                              const Expectations& expected, const FunctionCaller& call);

// How many of the `wrong` elements of an output of indices the reference decides by breaking a tie between equal
// inputs.
std::int64_t count_ties(const Invocation& invocation, const Arg& output, const Tensors& inputs,
                        const Array<std::uint8_t>& wrong, const FunctionCaller& call);

}  // namespace kassay
