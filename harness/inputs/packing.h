#pragma once

#include "harness/inputs/drawn_case.h"

namespace kassay {

// A 4-bit tensor has two elements in each byte of Arg::stored(), the earlier one in the low half.

// `bytes` with the halves that are the arg's replaced by `value`.
Value packed_bytes(const Arg& arg, const Value& value, Value bytes);
// From the dense bytes to the dense elements, with a byte for each.
Array<std::byte> unpacked_elements(const Arg& arg, const std::byte* bytes);

// With so few values, poison is often a right answer. This replaces it there.
Value wrong_where_right(const Value& poison, const Expectation& expected);

// For a program that knows only bytes. A byte is checked where both of its halves have one right value.
void restate_in_bytes(const Invocation& invocation, DrawnCase& drawn);

}  // namespace kassay
