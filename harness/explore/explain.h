#pragma once

#include "harness/results/results.h"
#include "harness/suite/variant.h"

namespace kassay {

// Gives a result for each variant, in order.
using RunVariants = std::function<std::vector<VariantResult>(const std::vector<Variant>&)>;

// Sets `trait` and `where` on each finding of a derived variant. To know them, it runs the variant with some of its
// changes undone, and then with other values for those that matter. There is a result for each variant.
void explain_findings(const std::vector<Variant>& variants, std::vector<VariantResult>& results,
                      const RunVariants& run);

}  // namespace kassay
