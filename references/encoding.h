#pragma once

#include <cstddef>
#include <cstring>

#include "references/value.h"

namespace kassay {

// Calls `body` with a zero of the signed integer type that is `bytes` wide.
template <typename Body>
decltype(auto) with_width(int bytes, const Body& body) {
  switch (bytes) {
    case 1:
      return body(std::int8_t{});
    case 2:
      return body(std::int16_t{});
    case 4:
      return body(std::int32_t{});
    default:
      return body(std::int64_t{});
  }
}

inline std::uint64_t load_bits(const std::byte* elements, std::int64_t i, int bytes) {
  return with_width(bytes, [&]<typename Word>(Word) -> std::uint64_t {
    std::make_unsigned_t<Word> bits = 0;
    std::memcpy(&bits, elements + i * sizeof bits, sizeof bits);
    return bits;
  });
}

inline void store_bits(std::byte* elements, std::int64_t i, int bytes, std::uint64_t bits) {
  with_width(bytes, [&]<typename Word>(Word) {
    const auto word = static_cast<Word>(bits);
    std::memcpy(elements + i * sizeof word, &word, sizeof word);
  });
}

// Element i of `value` as a `type`: rounded to nearest, or wrapped.
std::uint64_t encode_element(const Value& value, std::int64_t i, const DTypeInfo& type);
double decode_number(std::uint64_t bits, const DTypeInfo& type);

// Dense and row-major.
void encode_tensor(const Value& value, DType dtype, std::byte* elements);
Value decode_tensor(const std::byte* elements, const Shape& shape, DType dtype);

}  // namespace kassay
