#pragma once

#include "harness/repro/program_spec.h"

namespace kassay {

// For a bias that hides in the rounding of each element. Nothing if no such line of this output has a limit.
std::optional<TensorCheck> gain_check(const Arg& output, const Expectation& expected, Bias::Line line,
                                      ReproFiles& files);

}  // namespace kassay
