#include "harness/inputs/image.h"

#include <numeric>

#include "harness/inputs/draw.h"
#include "harness/inputs/packing.h"
#include "references/encoding.h"
#include "references/operations/layout.h"

namespace kassay {
namespace {

constexpr std::uint64_t in_every_half_word(std::uint64_t bits) { return bits * 0x0001000100010001U; }

// No one pattern shows everything: NaN spreads from a stray read but hides a stray addition and loses to fmax.
// So the kinds take turns with NaN, huge numbers and small ones, as read in any float format.
std::uint64_t poison_word(InputKind kind, std::int64_t position) {
  const std::uint64_t noise = mixed(static_cast<std::uint64_t>(position) + (static_cast<std::uint64_t>(kind) << 56U));
  switch (static_cast<int>(kind) % 3) {
    case 0:
      return noise | in_every_half_word(0x7ff1);
    case 1:
      return (noise & in_every_half_word(0x00ff)) | in_every_half_word(0x7702);
    default:
      return (noise & in_every_half_word(0x007f)) | in_every_half_word(0x4002);
  }
}

// Where the poison happens to be a right answer, an element that is never written would pass.
void make_poison_wrong(std::byte* image, const Arg& arg, const Expectation& expected) {
  if (is_packed(arg.dtype)) {
    write_tensor(image, arg, wrong_where_right(read_tensor(image, arg), expected));
    return;
  }
  const int bytes = bytes_of(arg.dtype);
  for (const std::int64_t i : expected.right_elements(DenseView(image, arg).data())) {
    const Shape place = unflatten(i, arg.shape);
    const std::int64_t position = std::inner_product(place.begin(), place.end(), arg.strides.begin(), std::int64_t{0});
    std::byte* element = image + arg.position_in_image(position * bytes);
    std::uint64_t bits = load_bits(element, 0, bytes);
    for (int attempt = 0; attempt < 8 && expected.accepts_at(i, bits); ++attempt) {
      bits = mixed(bits + attempt);
      store_bits(element, 0, bytes, bits);
    }
  }
}

}  // namespace

std::uint32_t shared_poison(InputKind kind) { return static_cast<std::uint32_t>(poison_word(kind, 0)); }

void write_tensor(std::byte* image, const Arg& arg, const Value& value) {
  if (is_packed(arg.dtype)) {
    write_tensor(image, arg.stored(), packed_bytes(arg, value, read_tensor(image, arg.stored())));
    return;
  }
  const DTypeInfo& type = info_of(arg.dtype);
  const auto write = [&](std::int64_t i, std::int64_t position) {
    store_bits(image + arg.position_in_image(position * type.bytes), 0, type.bytes, encode_element(value, i, type));
  };
  if (arg.is_dense()) {
    encode_tensor(value, arg.dtype, image + arg.position_in_image());
    return;
  }
  // On one thread, so that of elements that overlap it is always the last that stays.
  const SerialSection serial;
  for_each_position(arg.shape, arg.strides, 0, write);
}

Value read_tensor(const std::byte* image, const Arg& arg) {
  return decode_tensor(DenseView(image, arg).data(), arg.shape, arg.dtype);
}

Array<std::byte> make_image(const Invocation& invocation, const DrawnCase& drawn) {
  Array<std::byte> image(invocation.image_bytes);
  for_each_index(invocation.image_bytes / 8, [words = image.data(), kind = drawn.kind](std::int64_t word) {
    store_bits(words, word, 8, poison_word(kind, word));
  });
  for (const auto& arg : invocation.args) {
    if (const auto expected = drawn.expected.find(arg.name());
        expected != drawn.expected.end() && arg.spec->role == Role::kOut) {
      make_poison_wrong(image.data(), arg, expected->second);
    }
  }
  for (const auto& arg : invocation.args) {
    if (arg.is_in_image() && holds_input(arg)) {
      write_tensor(image.data(), arg, *drawn.inputs.at(arg.name()));
    }
  }
  return image;
}

DenseView::DenseView(const std::byte* image, const Arg& arg) : in_place_(image + arg.position_in_image()) {
  if (is_packed(arg.dtype)) {
    copy_ = unpacked_elements(arg, DenseView(image, arg.stored()).data());
  } else if (!arg.is_dense()) {
    const int bytes = bytes_of(arg.dtype);
    copy_.resize(element_count(arg.shape) * bytes);
    for_each_position(arg.shape, arg.strides, 0, [&](std::int64_t i, std::int64_t position) {
      store_bits(copy_.data(), i, bytes, load_bits(image + arg.position_in_image(position * bytes), 0, bytes));
    });
  }
}

std::vector<ByteRange> protected_ranges(const Invocation& invocation) {
  std::vector<ByteRange> writable{{invocation.image_bytes, invocation.image_bytes}};
  const SerialSection serial;
  for (const auto& given : invocation.args) {
    const Arg arg = given.stored();
    if (!arg.is_in_image() || arg.spec->role == Role::kIn || arg.span_bytes() == 0) {
      continue;
    }
    // The last axes, for as long as they are dense, make one run.
    Shape shape = arg.shape;
    Shape strides = arg.strides;
    std::int64_t run = 1;
    for (; !shape.empty() && (strides.back() == run || shape.back() == 1); shape.pop_back(), strides.pop_back()) {
      run *= shape.back();
    }
    for_each_position(shape, strides, 0, [&](std::int64_t /*i*/, std::int64_t position) {
      const std::int64_t begin = arg.position_in_image(position * bytes_of(arg.dtype));
      writable.push_back({begin, begin + run * bytes_of(arg.dtype)});
    });
  }
  std::ranges::sort(writable, {}, &ByteRange::begin);
  std::vector<ByteRange> ranges;
  std::int64_t position = 0;
  for (const auto& range : writable) {
    if (range.begin > position) {
      ranges.push_back({position, range.begin});
    }
    position = std::max(position, range.end);
  }
  return ranges;
}

}  // namespace kassay
