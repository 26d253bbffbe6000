#pragma once

#include <string>
#include <string_view>

namespace kassay {

// A unified diff from old/NAME to new/NAME. Empty if the texts are equal.
std::string unified_diff(const std::string& name, std::string_view before, std::string_view after);

}  // namespace kassay
