#include "harness/inputs/draw.h"

#include "harness/support/hash.h"

namespace kassay {
namespace {

constexpr int kMostThinning = 12;
constexpr int kLargeScale = 17;  // Past f16's range.
constexpr double kBeyondF16 = 0x1.8p16;

class Random {
 public:
  Random(std::uint64_t seed, std::int64_t element) : state_(mixed(seed + static_cast<std::uint64_t>(element))) {}

  std::uint64_t word() { return mixed(state_ += 0x9e3779b97f4a7c15U); }
  double uniform() { return static_cast<double>(word() >> 11U) * 0x1p-53; }
  bool one_in(std::uint64_t count) { return word() % count == 0; }
  Integer between(Integer low, Integer high) {
    return low + static_cast<Integer>(static_cast<UnsignedInteger>(high - low + 1) * word() >> 64U);
  }

  // The sum of nine uniform numbers, which is close to normal and needs no library function.
  double normal() {
    double sum = uniform();
    for (const std::uint64_t bits : {word(), word()}) {
      sum += static_cast<double>((bits & 0xffffU) + (bits >> 16U & 0xffffU) + (bits >> 32U & 0xffffU) + (bits >> 48U) +
                                 2) *
             0x1p-16;
    }
    return (sum - 4.5) * 1.1547005383792515;
  }

 private:
  std::uint64_t state_;
};

class TensorDraw {
 public:
  TensorDraw(const Arg& arg, const Draw& draw, std::uint64_t seed)
      : arg_(arg),
        draw_(draw),
        format_(format_of(arg.dtype)),
        range_(*value_range(arg)),
        columns_(arg.shape.empty() ? 1 : arg.shape.back()),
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
      } else {
        value.reals[i] = fitted(real(random, i) * scale, random);
      }
    });
    if (draw_.kind == InputKind::kSpecials && value.is_real() && arg_.specials.any()) {
      sprinkle_specials(value);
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

  [[nodiscard]] int float_scale() const {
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
      case InputKind::kSpikes: {
        // A few elements carry most of their row, so that losing one shows even in a long sum that must round.
        const std::int64_t row = i / columns_ % 4;
        const bool edge = (row == 0 && i % columns_ == columns_ - 1) || (row == 2 && i % columns_ == 0);
        return edge || random.one_in(columns_ / 2 + 8) ? 8 + x : x / 8;
      }
      default:
        return x;
    }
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
    double step = power_of_two(std::min(draw_.scale, 0));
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
        x >>= random.word() % (8 * static_cast<std::uint64_t>(bytes_of(arg_.dtype)));
      }
      x = std::clamp(x, range.low, range.high);
    }
    const bool is_index = !is_float(arg_.dtype) && (arg_.dtype == DType::kBool || (arg_.min && arg_.max));
    const bool avoids_zero = draw_.non_zero || (draw_.kind == InputKind::kExact && !is_index);
    while (avoids_zero && x == 0 && range.low < range.high) {
      x = random.between(range.low, range.high);
    }
    return x;
  }

  // Few enough that most sums stay finite.
  void sprinkle_specials(Value& value) const {
    const Specials& wanted = arg_.specials;
    std::vector<double> specials{-0.0, 0.0};
    if (wanted.subnormal) {
      specials.insert(specials.end(), {format_.smallest(), -format_.smallest_normal() / 2,
                                       format_.smallest_normal() - format_.smallest()});
    }
    if (wanted.inf && arg_.dtype != DType::kE4M3) {
      specials.insert(specials.end(), {-kInfinity, kInfinity});
    }
    if (wanted.inf && format_.largest > kBeyondF16) {
      // Finite here, and infinite once narrowed to f16.
      specials.insert(specials.end(), {-kBeyondF16, kBeyondF16});
    }
    std::erase_if(specials,
                  [&](double x) { return x < arg_.min.value_or(-kInfinity) || x > arg_.max.value_or(kInfinity); });
    if (wanted.nan) {
      specials.push_back(kNaN);
    }
    const std::int64_t rows = value.size() / columns_;
    const std::int64_t each = std::max<std::int64_t>(rows > 1 ? rows / 16 : value.size() / 64, 1);
    Random random(seed_, -1);
    for (const double special : specials) {
      for (std::int64_t i = 0; i < each; ++i) {
        value.reals[static_cast<std::int64_t>(random.between(0, value.size() - 1))] = special;
      }
    }
  }

  const Arg& arg_;
  const Draw& draw_;
  Format format_;
  ValueRange range_;
  std::int64_t columns_;
  std::uint64_t seed_;
};

// For a product of two inputs, halving each buys two bits.
int half_of(double bits) { return static_cast<int>(std::clamp(std::ceil(bits / 2), 1.0, 32.0)); }

int reduced(int bits, int by) { return std::max(bits / 2, bits - by); }

}  // namespace

Draw Draw::first(InputKind kind, const Invocation& invocation) {
  std::int64_t longest = 1;
  int widest_integer = 0;
  for (const auto& arg : invocation.args) {
    if (arg.is_tensor() && holds_input(arg)) {
      longest = std::max(longest, arg.shape.empty() ? 1 : std::ranges::max(arg.shape));
      widest_integer = std::max(widest_integer, is_float(arg.dtype) ? 0 : 8 * bytes_of(arg.dtype));
    }
  }
  const int length_bits = static_cast<int>(std::bit_width(static_cast<std::uint64_t>(longest)));
  Draw draw{.kind = kind, .float_bits = 2, .integer_bits = std::min(widest_integer, 8)};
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
  narrowed = true;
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

bool holds_input(const Arg& arg) {
  const ArgSpec& spec = *arg.spec;
  const bool described = spec.fill || spec.value || spec.value_function || !spec.file.empty() || spec.min || spec.max;
  return arg.is_tensor() && spec.role != Role::kOut && (spec.role != Role::kScratch || described);
}

ValuePtr draw_tensor(const Arg& arg, const Draw& draw, std::uint64_t seed) {
  return TensorDraw(arg, draw, seed).tensor();
}

}  // namespace kassay
