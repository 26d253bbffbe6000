#pragma once

#include "harness/sweep/user_functions.h"

namespace kassay {

// Answers from the cache if it can, and else works the answer out and keeps it there. The function is still called
// once on the inputs, and a stored answer is used only if that gives the same bits as it did then.
Expected answer_through_cache(const ReferenceQuestion& question, UserFunctions& functions, Compilers& compilers);

}  // namespace kassay
