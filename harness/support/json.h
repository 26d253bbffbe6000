#pragma once

#include <nlohmann/json.hpp>
#include <string>

namespace kassay {

using Json = nlohmann::ordered_json;

// Compilers print invalid UTF-8, on which a plain dump() throws.
inline std::string dump_json(const Json& json, int indent = -1) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

// A string without its quotes, and anything else as JSON.
inline std::string plain_text(const Json& json) { return json.is_string() ? json.get<std::string>() : dump_json(json); }

}  // namespace kassay
