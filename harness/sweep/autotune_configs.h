#pragma once

#include "harness/suite/variant.h"
#include "harness/sweep/binary_source.h"

namespace kassay {

// Where an axis gives `autotune_config` the value `all`, a variant becomes one for each config that its adapter names.
// One whose configs cannot be listed stays as it is, and its compile then says why.
std::vector<Variant> expand_autotune_configs(std::vector<Variant> variants, BinarySource& source,
                                             const std::string& target);

// Quick, and true of any variant that expanding could change.
bool may_stand_for_all_configs(const Variant& variant);

}  // namespace kassay
