#include "harness/inputs/draw.h"

#include <fmt/format.h>

#include "harness/inputs/edges.h"
#include "harness/inputs/notable_integers.h"
#include "harness/support/hash.h"

namespace kassay {
namespace {

constexpr int kMostThinning = 12;
constexpr int kLargeScale = 17;  // Past f16's range.
// Narrowed past these, a kind of input no longer shows what it is for.
constexpr int kLeastLargeScale = 4;
constexpr int kLeastScale = -3;
constexpr int kExactBits = 2;

// The kinds whose extremes are moved to the edges, in turn. `exact` has too few values, and `large` rows of one sign.
// `normal` and `sparse` give the tightest gains, which extremes that meet in a product would loosen.
constexpr std::array kKindsWithMovedExtremes{InputKind::kShifted,  InputKind::kNegative, InputKind::kSmall,
                                             InputKind::kPositive, InputKind::kWide,     InputKind::kSpikes};

// So that one spike weighs about as much as the rest of the longest line.
double size_between_spikes(const Shape& shape) {
  const std::int64_t longest = shape.empty() ? 1 : std::max<std::int64_t>(std::ranges::max(shape), 1);
  return std::clamp(16 / static_cast<double>(longest), 0x1p-9, 0x1p-3);
}

class TensorDraw {
 public:
  TensorDraw(const Arg& arg, const Draw& draw, std::uint64_t seed)
      : arg_(arg),
        draw_(draw),
        format_(format_of(arg.dtype)),
        range_(*value_range(arg)),
        columns_(arg.shape.empty() ? 1 : arg.shape.back()),
        between_spikes_(size_between_spikes(arg.shape)),
        seed_(hash_number(arg.name() + " " + std::string(name_of(draw.kind)), seed)) {}

  [[nodiscard]] ValuePtr tensor() const {
    Value value = make_value(arg_.shape, arg_.dtype);
    value.signed_zeros = true;
    const bool may_be_zero =
        draw_.thinning > 0 && range_.low <= 0 && range_.high >= 0 && (is_float(arg_.dtype) || !draw_.non_zero);
    const double scale = is_float(arg_.dtype) ? power_of_two(float_scale()) : 1;
    const IntegerRange whole = whole_numbers();
    for_each_index(value.size(), [&](std::int64_t i) {
      Random random(seed_, i);
      const bool zero = may_be_zero && random.word() >> (64 - draw_.thinning) != 0;
      if (!value.is_real()) {
        value.integers[i] = zero ? 0 : integer(random, whole);
      } else if (zero) {
        value.reals[i] = 0;
      } else if (holds_integers()) {
        value.reals[i] = to_real(integer(random, whole)) * whole.step;
      } else if (is_packed(arg_.dtype)) {
        value.reals[i] = four_bit_real(random);
      } else {
        value.reals[i] = fitted(real(random, i) * scale, random);
      }
    });
    if (!value.is_real() && arg_.dtype != DType::kBool && !may_be_zero) {
      plant_notable_integers(value, whole.low, whole.high, avoids_zero(), static_cast<int>(draw_.kind), seed_);
    }
    const auto* const turn = std::ranges::find(kKindsWithMovedExtremes, draw_.kind);
    if (draw_.kind == InputKind::kSpikes && value.is_real()) {
      plant_spikes(value, seed_,
                   [&](double x) { return std::clamp(format_.round(x * scale), range_.low, range_.high); });
    } else if (turn != kKindsWithMovedExtremes.end()) {
      move_extremes_to_edges(value, static_cast<int>(turn - kKindsWithMovedExtremes.begin()), seed_);
    }
    if (draw_.edit && is_freely_drawn(arg_)) {
      draw_.edit(arg_, value);
    }
    return share(std::move(value));
  }

 private:
  struct IntegerRange {
    Integer low = 0;
    Integer high = 0;
    double step = 1;
  };

  [[nodiscard]] bool holds_integers() const {
    return draw_.kind == InputKind::kExact || draw_.kind == InputKind::kWide;
  }

  [[nodiscard]] bool avoids_zero() const {
    const bool is_index = !is_float(arg_.dtype) && (arg_.dtype == DType::kBool || (arg_.min && arg_.max));
    return draw_.non_zero || (draw_.kind == InputKind::kExact && !is_index);
  }

  [[nodiscard]] int float_scale() const {
    if (is_packed(arg_.dtype)) {
      return 0;
    }
    if (draw_.kind == InputKind::kSmall) {
      return draw_.scale + std::max(format_.min_exponent / 2, -20);
    }
    return std::min(draw_.scale, std::ilogb(format_.largest) - 3);
  }

  [[nodiscard]] double real(Random& random, std::int64_t i) const {
    const double x = random.normal();
    switch (draw_.kind) {
      case InputKind::kShifted:
        return x + 4;
      case InputKind::kPositive:
        return 1 - 0.9375 * random.uniform();
      case InputKind::kNegative:
        return -0.25 - std::abs(x);
      case InputKind::kLarge: {
        // Rows of one sign show a maximum that starts from zero.
        const std::int64_t row = i / columns_ % 4;
        if (row == 1) {
          return -0.25 - std::abs(x);
        }
        return row == 2 ? std::abs(x) : x;
      }
      case InputKind::kSpikes:
        return x * between_spikes_;
      default:
        return x;
    }
  }

  // There are only 16, so every kind takes them all, but for their signs.
  [[nodiscard]] double four_bit_real(Random& random) const {
    constexpr std::array<double, 8> kMagnitudes{0, 0.5, 1, 1.5, 2, 3, 4, 6};
    const bool positive = draw_.kind == InputKind::kPositive || draw_.kind == InputKind::kShifted;
    const bool one_sign = positive || draw_.kind == InputKind::kNegative;
    double x = kMagnitudes.at(static_cast<std::size_t>(random.between(one_sign ? 1 : 0, 7)));
    const bool is_positive = one_sign ? positive : random.one_in(2);
    x = is_positive ? x : -x;
    return std::clamp(draw_.kind == InputKind::kSpikes ? format_.round(x / 4) : x, range_.low, range_.high);
  }

  // Within the arg's limits, and a normal number of its dtype.
  [[nodiscard]] double fitted(double x, Random& random) const {
    if (x < range_.low || x > range_.high) {
      const double limit = x < range_.low ? range_.low : range_.high;
      const double share = random.uniform();
      if (random.one_in(16)) {
        x = limit;
      } else if (arg_.min && arg_.max) {
        x = range_.low * (1 - share) + range_.high * share;
      } else {
        x = limit + std::copysign(x, limit - x);
      }
    }
    x = std::abs(x) < format_.smallest_normal() && x != 0 ? std::copysign(format_.smallest_normal(), x) : x;
    return std::clamp(format_.round(x), range_.low, range_.high);
  }

  // For floats these count steps of a power of two, which is less than one where the limits are close together.
  [[nodiscard]] IntegerRange whole_numbers() const {
    if (!is_float(arg_.dtype)) {
      return integer_range();
    }
    double step = std::max(power_of_two(std::min(draw_.scale, 0)), format_.smallest());
    while (range_.high - range_.low < 4 * step && step > format_.smallest_normal() && range_.high > range_.low) {
      step /= 2;
    }
    const double nearest = std::abs(std::clamp(0.0, range_.low, range_.high));
    step = nearest > 0 ? std::max(step, power_of_two(std::max(std::ilogb(nearest) + 2 - format_.digits, -1000))) : step;
    const Integer low = truncate_to_integer(std::ceil(range_.low / step));
    const Integer high = truncate_to_integer(std::floor(range_.high / step));
    if (low > high || range_.low == range_.high) {
      return {1, 1, range_.low};
    }
    const Integer exact = Integer{1} << format_.digits;
    IntegerRange range = around_zero({std::max(low, -exact), std::min(high, exact)}, Integer{1} << draw_.float_bits);
    range.step = step;
    return range;
  }

  // The part of `limits` within `reach` of zero, or else as much of it next to zero.
  static IntegerRange around_zero(IntegerRange limits, Integer reach) {
    const Integer nearest = std::clamp<Integer>(0, limits.low, limits.high);
    return {std::max(limits.low, nearest - reach), std::min(limits.high, nearest + reach)};
  }

  [[nodiscard]] IntegerRange integer_range() const {
    IntegerRange limits{truncate_to_integer(range_.low),
                        std::min(truncate_to_integer(range_.high), highest_of(arg_.dtype))};
    limits.low = std::min(draw_.positive ? std::max<Integer>(limits.low, 1) : limits.low, limits.high);
    // Limits on both sides usually mean indices, which should reach everywhere.
    const bool indices = arg_.min && arg_.max && !draw_.narrowed;
    if (arg_.dtype == DType::kBool || (indices && draw_.kind != InputKind::kSmall)) {
      return limits;
    }
    IntegerRange range = around_zero(limits, Integer{1} << draw_.integer_bits);
    if (draw_.kind == InputKind::kPositive || draw_.kind == InputKind::kShifted) {
      range.low = std::clamp<Integer>(draw_.kind == InputKind::kShifted ? range.high / 2 : 1, range.low, range.high);
    } else if (draw_.kind == InputKind::kNegative && range.low < 0) {
      range.high = std::min<Integer>(range.high, -1);
    }
    return range;
  }

  [[nodiscard]] Integer integer(Random& random, IntegerRange range) const {
    Integer x = random.between(range.low, range.high);
    if (draw_.kind == InputKind::kWide && !is_float(arg_.dtype) && !(arg_.min && arg_.max)) {
      // A uniform draw would never reach the ends, nor the small values.
      const std::uint64_t choice = random.word() % 32;
      if (choice < 2) {
        x = choice == 0 ? range.low : range.high;
      } else if (choice < 12) {
        x >>= random.below(bits_of(arg_.dtype));
      }
      x = std::clamp(x, range.low, range.high);
    }
    while (avoids_zero() && x == 0 && range.low < range.high) {
      x = random.between(range.low, range.high);
    }
    return x;
  }

  const Arg& arg_;
  const Draw& draw_;
  Format format_;
  ValueRange range_;
  std::int64_t columns_;
  double between_spikes_;
  std::uint64_t seed_;
};

// For a product of two inputs, halving each buys two bits.
int half_of(double bits) { return static_cast<int>(std::clamp(std::ceil(bits / 2), 1.0, 32.0)); }

int reduced(int bits, int by) { return std::max(bits / 2, bits - by); }

}  // namespace

Draw Draw::first(InputKind kind, const Invocation& invocation) {
  std::int64_t longest = 1;
  int widest_integer = 0;
  bool has_floats = false;
  for (const auto& arg : invocation.args) {
    if (arg.is_tensor() && holds_input(arg)) {
      has_floats = has_floats || (is_float(arg.dtype) && !is_packed(arg.dtype));
      longest = std::max(longest, arg.shape.empty() ? 1 : std::ranges::max(arg.shape));
      widest_integer = std::max(widest_integer, is_float(arg.dtype) ? 0 : bits_of(arg.dtype));
    }
  }
  const int length_bits = static_cast<int>(std::bit_width(static_cast<std::uint64_t>(longest)));
  Draw draw{
      .kind = kind, .has_floats = has_floats, .float_bits = kExactBits, .integer_bits = std::min(widest_integer, 8)};
  if (kind == InputKind::kExact || kind == InputKind::kSmall) {
    draw.integer_bits = std::min(widest_integer, 2);
  } else if (kind == InputKind::kLarge) {
    draw.scale = kLargeScale;
    draw.integer_bits = std::min(widest_integer, kLargeScale);
  } else if (kind == InputKind::kWide) {
    draw.float_bits = std::max(((invocation.precision.wide ? 53 : 24) - length_bits) / 2, 3);
    draw.integer_bits = widest_integer;
  } else if (kind == InputKind::kSparse) {
    // About 16 terms of a long dot product survive, and about 4 sqrt(n) of a plain sum.
    draw.thinning = std::max(length_bits / 2 - 2, 1);
  }
  return draw;
}

bool Draw::avoid_overflow(double bits) {
  const Draw before = *this;
  // Indices give way last.
  narrowed = narrowed || !has_floats || scale < 0;
  integer_bits = reduced(integer_bits, half_of(bits));
  if (kind == InputKind::kExact || kind == InputKind::kWide) {
    float_bits = reduced(float_bits, half_of(bits));
    scale -= before.float_bits == 0 ? std::min(half_of(bits), 2) : 0;
  } else {
    scale = scale > 2 ? reduced(scale, half_of(bits)) : scale - std::min(half_of(bits), 2);
  }
  return scale > -12;
}

void Draw::avoid_noise() {
  scale = scale > 0 ? scale / 2 : scale;
  float_bits = std::max(float_bits / 2, 2);
}

bool Draw::avoid_rounding(double bits) {
  if (float_bits == 0) {
    thinning += half_of(bits);
  }
  float_bits = reduced(float_bits, half_of(bits));
  return thinning <= (kind == InputKind::kExact ? kMostThinning : 0);
}

bool Draw::avoid_undefined() {
  if (!non_zero || !positive) {
    positive = std::exchange(non_zero, true);
    return true;
  }
  return std::exchange(integer_bits, integer_bits / 2) > 0;
}

std::string Draw::narrowing_since(const Draw& first) const {
  if (has_floats && scale < (kind == InputKind::kLarge ? kLeastLargeScale : kLeastScale)) {
    return fmt::format("2^{} times {}", scale, kind == InputKind::kLarge ? "normal" : "their size");
  }
  if (kind == InputKind::kWide && has_floats && float_bits <= kExactBits) {
    return fmt::format("whole numbers up to {}", 1 << float_bits);
  }
  if (3 * integer_bits < first.integer_bits) {
    return fmt::format("integers up to {}", std::int64_t{1} << integer_bits);
  }
  return thinning > first.thinning ? fmt::format("1 in {} that is not zero", 1 << thinning) : "";
}

bool holds_input(const Arg& arg) {
  const ArgSpec& spec = *arg.spec;
  const bool described = spec.fill || spec.value || spec.value_function || !spec.file.empty() || spec.min || spec.max;
  return arg.is_tensor() && spec.role != Role::kOut && (spec.role != Role::kScratch || described);
}

bool is_freely_drawn(const Arg& arg) {
  return holds_input(arg) && !arg.spec->fill && arg.spec->file.empty() && element_count(arg.shape) > 0;
}

ValuePtr draw_tensor(const Arg& arg, const Draw& draw, std::uint64_t seed) {
  return TensorDraw(arg, draw, seed).tensor();
}

}  // namespace kassay
