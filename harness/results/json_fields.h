#pragma once

#include <optional>
#include <type_traits>

#include "harness/support/json.h"

namespace kassay {

// A struct lists its fields once, as `field("name", member)`, and these two visitors write and read them.

struct FieldWriter {
  Json& json;

  template <typename T>
  void operator()(const char* name, const T& value) const {
    json[name] = value;
  }
  template <typename T>
  void operator()(const char* name, const std::optional<T>& value) const {
    json[name] = value ? Json(*value) : Json();
  }
  // Left out when it holds nothing.
  template <typename T>
  void optional(const char* name, const T& value) const {
    if constexpr (requires { value.has_value(); }) {
      if (value) {
        json[name] = *value;
      }
    } else if constexpr (requires { value.empty(); }) {
      if (!value.empty()) {
        json[name] = value;
      }
    } else if (value != T{}) {
      json[name] = value;
    }
  }
};

// A missing field keeps its default, so that files from before it was added still open.
struct FieldReader {
  const Json& json;

  template <typename T>
  void operator()(const char* name, T& value) const {
    const auto found = json.find(name);
    if (found == json.end() || found->is_null()) {
      return;
    }
    if constexpr (requires { value.has_value(); }) {
      value = found->template get<typename T::value_type>();
    } else {
      value = found->template get<T>();
    }
  }
  template <typename T>
  void optional(const char* name, T& value) const {
    (*this)(name, value);
  }
};

}  // namespace kassay
