#pragma once

#include "harness/results/hunt_results.h"

namespace kassay {

bool is_same_symptom(const VariantResult& first, const VariantResult& second);

// Whether a cause that is found later is the one that is known. It may be asked before or after blame.
bool is_same_cause(const HuntCause& known, const HuntCause& later);
// The first of `causes` that it is, or null.
HuntCause* find_cause(std::vector<HuntCause>& causes, const HuntCause& later);
void add_programs(HuntCause& cause, std::int64_t count, const std::vector<std::int64_t>& numbers);

// The same for one cause in any hunt, as far as reduction ends in the same constructs.
std::string cause_name(const std::string& toolchain, const HuntCause& cause);

// Copies a cause's folder from `from`, which its paths start from, to a new one under `out`, and points it there.
void move_cause(HuntCause& cause, const fs::path& from, const fs::path& out);

}  // namespace kassay
