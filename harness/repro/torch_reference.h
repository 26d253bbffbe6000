#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "harness/suite/invocation.h"

namespace kassay {

// Python assignments that end with an output's reference, in `NAME_expected`: float64 or int64, on the CPU. Nothing
// if the reference uses what torch has no counterpart for. `taken` is as for variable_name.
std::optional<std::vector<std::string>> torch_reference(const Invocation& invocation, const Arg& output,
                                                        const std::set<std::string>& taken);

}  // namespace kassay
