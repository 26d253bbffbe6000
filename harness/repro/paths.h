#pragma once

#include <string>
#include <string_view>

namespace kassay {

// Cuts each absolute path down to its file's name, or to its place in a Python package. URLs stay.
std::string without_paths(std::string_view text);

}  // namespace kassay
