#pragma once

#include "harness/suite/variant.h"

namespace kassay {

// The variants that a bundle holds, of the given suites or else of its own. Unless `label` picks one, its labels
// become the axis `compiler`.
std::vector<Variant> bundled_variants(const fs::path& folder, std::vector<Suite> suites, const std::string& label,
                                      const std::string& target, const Selection& selection);

}  // namespace kassay
