#pragma once

#include <optional>
#include <string>

#include "harness/suite/invocation.h"

namespace kassay {

// `decimal` is as decimal_text gives it.
std::string cpp_literal(const std::string& decimal, DType dtype);
// The tensor's element at a row-major position, such as `a[i / 8 * 11 + i % 8]`.
std::string cpp_element(const Arg& arg, const std::string& position);
// `element` as a built-in number.
std::string cpp_number(const Arg& arg, const std::string& element);

// Element `i` of an output's reference, in doubles. Nothing unless it is made of plain arithmetic, transposes,
// matrix products and sums. It calls `sum(count, term)`.
std::optional<std::string> cpp_reference(const Invocation& invocation, const Arg& output);

}  // namespace kassay
