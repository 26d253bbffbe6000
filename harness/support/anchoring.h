#pragma once

#include <string>

namespace kassay {

// An environment variable's value with its relative paths made absolute, so that it means the same from any folder.
std::string anchored_variable(const std::string& name, const std::string& value);

}  // namespace kassay
