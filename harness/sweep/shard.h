#pragma once

#include "harness/results/results.h"
#include "harness/suite/variant.h"

namespace kassay {

// The Shard record of part `index` of `count` of a sweep over all of `variants`.
Shard describe_shard(const std::vector<Variant>& variants, const RunSettings& settings, int index, int count);

}  // namespace kassay
