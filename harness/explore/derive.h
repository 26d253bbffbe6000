#pragma once

#include "harness/suite/variant.h"

namespace kassay {

// As select_variants(), with the variants that exploring adds where the selection or the suite asks for it. Those
// depend only on the suite, --set and the seed. Each is repeated for every value of `crossed_axis`, which changes
// nothing else about them.
std::vector<Variant> select_and_derive(std::vector<Suite> suites, const Selection& selection,
                                       const std::string& crossed_axis = "");

}  // namespace kassay
