#include "harness/kernel_headers/kassay/dtypes.h"
#include "tests/unit/references/tensors.h"

namespace kassay::tensors {
namespace {

// A format as its specification has it, and the type that host kernels get for it.
template <typename HostType>
class NarrowFormat {
 public:
  NarrowFormat(DType dtype, int exponent_bits, int fraction_bits)
      : type_(info_of(dtype)),
        fraction_bits_(fraction_bits),
        bias_((1 << (exponent_bits - 1)) - 1),
        sign_(1U << (exponent_bits + fraction_bits)),
        overflow_(dtype == DType::kE4M3 ? sign_ - 1 : sign_ - (1U << fraction_bits)) {}

  void check_every_pattern() const {
    for (unsigned bits = 0; bits < sign_; ++bits) {
      const bool is_nan = bits > overflow_ || (bits == overflow_ && type_.dtype == DType::kE4M3);
      const double number = bits == overflow_ ? kInfinity : magnitude(bits);
      const double value = is_nan ? kNaN : number;
      ASSERT_TRUE(decodes(bits, value) && decodes(bits | sign_, -value)) << bits;
      ASSERT_TRUE(encodes(static_cast<float>(value), is_nan ? sign_ - 1 : bits)) << bits;
      ASSERT_TRUE(bits >= overflow_ || rounds_after(bits)) << bits;
    }
    EXPECT_TRUE(encodes(std::numeric_limits<float>::max(), overflow_));
  }

 private:
  [[nodiscard]] double magnitude(unsigned bits) const {
    const auto exponent = static_cast<int>(bits >> fraction_bits_);
    const double fraction = std::ldexp(bits % (1U << fraction_bits_), -fraction_bits_);
    return exponent == 0 ? std::ldexp(fraction, 1 - bias_) : std::ldexp(1 + fraction, exponent - bias_);
  }

  [[nodiscard]] bool decodes(unsigned bits, double value) const {
    const auto same = [&](double x) {
      return std::isnan(value) ? std::isnan(x) : x == value && std::signbit(x) == std::signbit(value);
    };
    HostType host{};
    host.kassay_bits = static_cast<decltype(host.kassay_bits)>(bits);
    return same(decode_real(bits, type_)) && same(static_cast<float>(host));
  }

  [[nodiscard]] bool encodes(float value, unsigned bits) const {
    return encode_real(value, type_) == bits && encode_real(-value, type_) == (bits | sign_) &&
           HostType(value).kassay_bits == bits && HostType(-value).kassay_bits == (bits | sign_);
  }

  // The tie goes to the even pattern. The double next to it must not be rounded twice.
  [[nodiscard]] bool rounds_after(unsigned bits) const {
    const double tie = (magnitude(bits) + magnitude(bits + 1)) / 2;
    const auto single = static_cast<float>(tie);
    return encodes(single, bits + bits % 2) && encodes(std::nextafter(single, 0.0F), bits) &&
           encodes(std::nextafter(single, std::numeric_limits<float>::max()), bits + 1) &&
           encode_real(std::nextafter(tie, 0.0), type_) == bits &&
           encode_real(std::nextafter(tie, kInfinity), type_) == bits + 1;
  }

  DTypeInfo type_;
  int fraction_bits_;
  int bias_;
  unsigned sign_;
  unsigned overflow_;
};

TEST(FloatFormats, F16) { NarrowFormat<half>(DType::kF16, 5, 10).check_every_pattern(); }
TEST(FloatFormats, Bf16) { NarrowFormat<bfloat16>(DType::kBF16, 8, 7).check_every_pattern(); }
TEST(FloatFormats, E4m3) { NarrowFormat<e4m3>(DType::kE4M3, 4, 3).check_every_pattern(); }
TEST(FloatFormats, E5m2) { NarrowFormat<e5m2>(DType::kE5M2, 5, 2).check_every_pattern(); }

TEST(FloatFormats, AWideIntegerIsRoundedOnce) {
  // As a double this is a tie, which would go down.
  const Scope scope{{"x", tensor(std::vector{(std::int64_t{257} << 52) + 1}, {}, DType::kI64)}};
  EXPECT_EQ(value_of("cast(x, bf16)", scope)->reals[0], 258 * 0x1p52);
}

}  // namespace
}  // namespace kassay::tensors
