#pragma once

#include "harness/inputs/drawn_case.h"

namespace kassay {

// One draw of a kind has room for only so much: a line has one largest element, and a small tensor few values and rows.
// Further draws of that kind hold the rest, where the reference is one that they can tell something about.
struct FurtherDraws {
  std::vector<DrawnCase> cases;    // Numbered from 1.
  std::set<std::string> left_out;  // What they were too few for, such as "tile borders".
};

FurtherDraws draw_further(const Invocation& invocation, const DrawnCase& first, std::uint64_t seed,
                          const FunctionCaller& call);

// A kind's first draw, or the further one of that number if there is one.
DrawnCase draw_numbered_case(const Invocation& invocation, InputKind kind, int number, std::uint64_t seed,
                             const FunctionCaller& call);

}  // namespace kassay
