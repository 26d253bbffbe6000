#pragma once

#include <optional>
#include <string>
#include <vector>

#include "harness/support/json.h"

namespace kassay {

// A short condition on axis values, such as "threads = 256 and tile_n in {16, 24}", that holds for all of `inside`
// and none of `outside`. Empty if `outside` is; nothing if no short one exists.
std::optional<std::string> infer_condition(const std::vector<const Json*>& inside,
                                           const std::vector<const Json*>& outside);

}  // namespace kassay
