#include "references/encoding.h"

namespace kassay {
namespace {

Integer decode_integer(std::uint64_t bits, DType dtype) { return dtype == DType::kBool ? bits : wrap_to(bits, dtype); }

}  // namespace

std::uint64_t encode_element(const Value& value, std::int64_t i, const DTypeInfo& type) {
  if (is_float(type.dtype)) {
    return encode_real(value.number(i), type);
  }
  return static_cast<std::uint64_t>(value.is_real() ? truncate_to_integer(value.reals[i]) : value.integers[i]);
}

double decode_number(std::uint64_t bits, const DTypeInfo& type) {
  return is_float(type.dtype) ? decode_real(bits, type) : static_cast<double>(decode_integer(bits, type.dtype));
}

void encode_tensor(const Value& value, DType dtype, std::byte* elements) {
  const DTypeInfo& type = info_of(dtype);
  for_each_index(value.size(),
                 [&](std::int64_t i) { store_bits(elements, i, type.bytes, encode_element(value, i, type)); });
}

Value decode_tensor(const std::byte* elements, const Shape& shape, DType dtype) {
  const DTypeInfo& type = info_of(dtype);
  Value value = make_value(shape, dtype);
  value.signed_zeros = true;
  for_each_index(value.size(), [&](std::int64_t i) {
    const auto bits = load_bits(elements, i, type.bytes);
    if (is_float(dtype)) {
      value.reals[i] = decode_real(bits, type);
    } else {
      value.integers[i] = decode_integer(bits, dtype);
    }
  });
  return value;
}

}  // namespace kassay
