#pragma once

#include "harness/sweep/sweep.h"

namespace kassay {

// Compiles the variants into the bundle at `folder`, under `options.settings.label` or else each compiler's own name
// and version. Compile failures go in too. A variant that cannot be replayed faithfully is refused, as an `error`.
RunResults write_bundle(const std::vector<Variant>& variants, const SweepOptions& options, const fs::path& folder);

// The variants that a bundle holds, of the given suites or else of its own. Unless `label` picks one, its labels
// become the axis `compiler`.
std::vector<Variant> bundled_variants(const fs::path& folder, std::vector<Suite> suites, const std::string& label,
                                      const std::string& target, const Selection& selection);

}  // namespace kassay
