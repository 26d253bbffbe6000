#include "harness/inputs/packing.h"

#include "references/encoding.h"

namespace kassay {
namespace {

constexpr unsigned kNibbleValues = 16;

// Calls `visit(i, byte, shift)` for each element, with its place in the dense bytes.
template <typename Visit>
void for_each_nibble(const Arg& arg, const Visit& visit) {
  const auto paired = arg.paired_axis();
  const Shape byte_strides = dense_strides(arg.stored().shape);
  for (std::int64_t i = 0; i < element_count(arg.shape); ++i) {
    std::int64_t nibble = 0;
    std::int64_t rest = i;
    for (std::size_t axis = arg.shape.size(); axis-- > 0; rest /= arg.shape[axis]) {
      const std::int64_t index = rest % arg.shape[axis];
      if (!paired) {
        nibble += index * arg.strides[axis];
      } else if (axis == *paired) {
        nibble += index / 2 * 2 * byte_strides[axis] + index % 2;
      } else {
        nibble += index * 2 * byte_strides[axis];
      }
    }
    visit(i, nibble / 2, nibble % 2 == 0 ? 0U : 4U);
  }
}

// Alone in a byte, a signed element has its sign in the top bit.
std::uint64_t widened_nibble(unsigned nibble, DType dtype) {
  if (dtype == DType::kU4 || nibble < 8) {
    return nibble;
  }
  return dtype == DType::kI4 ? nibble | 0xf0U : nibble ^ 0x88U;
}

unsigned nibble_of(std::uint64_t bits, DType dtype) {
  return static_cast<unsigned>(dtype == DType::kE2M1 ? (bits & 7U) | (bits >> 4U & 8U) : bits & 15U);
}

Value filled_bytes(const Arg& stored, Integer byte) {
  Value bytes = make_value(stored.shape, stored.dtype);
  std::ranges::fill(bytes.integers, byte);
  return bytes;
}

void set_nibble(Value& bytes, std::int64_t byte, unsigned shift, unsigned nibble) {
  const unsigned other = static_cast<unsigned>(bytes.integers[byte]) & ~(15U << shift);
  bytes.integers[byte] = wrap_to(other | nibble << shift, bytes.dtype);
}

Expectation expectation_of_bytes(const Arg& arg, const Expectation& expected) {
  const Arg stored = arg.stored();
  Value bytes = filled_bytes(stored, 0);
  std::vector<int> known_halves(bytes.size());
  for_each_nibble(arg, [&](std::int64_t i, std::int64_t byte, unsigned shift) {
    int answers = 0;
    for (unsigned nibble = 0; nibble < kNibbleValues; ++nibble) {
      if (expected.accepts_at(i, widened_nibble(nibble, arg.dtype))) {
        set_nibble(bytes, byte, shift, nibble);
        ++answers;
      }
    }
    known_halves[byte] += answers == 1 && !expected.unordered() ? 1 : 0;
  });
  Value defined = make_value(stored.shape, DType::kBool);
  std::ranges::transform(known_halves, defined.integers.begin(), [](int halves) { return halves / 2; });
  Context context;
  return {share(std::move(bytes)), stored.shape, stored.dtype, share(std::move(defined)), false, context};
}

}  // namespace

Value packed_bytes(const Arg& arg, const Value& value, Value bytes) {
  for_each_nibble(arg, [&](std::int64_t i, std::int64_t byte, unsigned shift) {
    set_nibble(bytes, byte, shift, nibble_of(encode_element(value, i, info_of(arg.dtype)), arg.dtype));
  });
  return bytes;
}

Array<std::byte> unpacked_elements(const Arg& arg, const std::byte* bytes) {
  Array<std::byte> elements(element_count(arg.shape));
  for_each_nibble(arg, [&](std::int64_t i, std::int64_t byte, unsigned shift) {
    store_bits(elements.data(), i, 1, widened_nibble(std::to_integer<unsigned>(bytes[byte]) >> shift & 15U, arg.dtype));
  });
  return elements;
}

Value wrong_where_right(const Value& poison, const Expectation& expected) {
  const DType dtype = expected.dtype();
  Array<std::byte> elements(poison.size());
  for (std::int64_t i = 0; i < poison.size(); ++i) {
    unsigned nibble = nibble_of(encode_element(poison, i, info_of(dtype)), dtype);
    for (unsigned tried = 0; tried < kNibbleValues && expected.accepts_at(i, widened_nibble(nibble, dtype)); ++tried) {
      nibble = (nibble + 5) % kNibbleValues;
    }
    store_bits(elements.data(), i, 1, widened_nibble(nibble, dtype));
  }
  return decode_tensor(elements.data(), poison.shape, dtype);
}

void restate_in_bytes(const Invocation& invocation, DrawnCase& drawn) {
  for (const auto& arg : invocation.args) {
    if (!arg.is_in_image() || !is_packed(arg.dtype)) {
      continue;
    }
    if (const auto input = drawn.inputs.find(arg.name()); input != drawn.inputs.end()) {
      input->second = share(packed_bytes(arg, *input->second, filled_bytes(arg.stored(), 0)));
    }
    if (const auto expected = drawn.expected.find(arg.name()); expected != drawn.expected.end()) {
      expected->second = expectation_of_bytes(arg, expected->second);
    }
  }
}

}  // namespace kassay
