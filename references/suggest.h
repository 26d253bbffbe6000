#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace kassay {

// The candidate that `name` is probably a misspelling of.
std::optional<std::string> nearest_name(std::string_view name, const std::vector<std::string>& candidates);
// "unknown key 'shap'; did you mean 'shape'?", or the candidates themselves if none is near and they are few.
std::string unknown_name(std::string_view what, std::string_view name, const std::vector<std::string>& candidates);

}  // namespace kassay
