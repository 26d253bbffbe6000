#pragma once

#include "harness/results/bisect_results.h"

namespace kassay {

// Sets the transition's diff from the generated code kept under `out`, or adds a note on why it has none.
void add_code_diff(Transition& transition, const fs::path& out);

// Of the code that the result kept under `out`, as far as a diff would show it. With a `pattern`, of its matches alone.
std::string hash_of_code(const VariantResult& result, const fs::path& out, const std::string& pattern);

}  // namespace kassay
