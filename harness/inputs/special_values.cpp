#include "harness/inputs/special_values.h"

#include "harness/inputs/draw.h"
#include "harness/inputs/random.h"

namespace kassay {
namespace {

// Finite in a wider format, and infinite once narrowed to f16.
constexpr double kBeyondF16 = 0x1.8p16;

// The first five meet each other across args. Their number is a prime, so that 25 places hold every pair.
enum class Special {
  kMinusInfinity,
  kInfinite,
  kNan,
  kZero,
  kMinusZero,
  kMinusNan,
  kLeastSubnormal,
  kMinusSubnormal,
  kLargestSubnormal,
  kMinusHuge,
  kHuge,
};
constexpr int kMeetingSpecials = 5;
constexpr int kSpecialCount = static_cast<int>(Special::kHuge) + 1;

// Nothing if the arg does not take it.
std::optional<double> special_value(Special special, const Arg& arg) {
  const Specials& wanted = arg.specials;
  const Format& format = format_of(arg.dtype);
  const bool has_infinity = wanted.inf && arg.dtype != DType::kE4M3 && !format.saturates;
  const bool has_nan = wanted.nan && !format.saturates;
  const bool has_huge = wanted.inf && format.largest > kBeyondF16;
  const std::array<std::pair<bool, double>, kSpecialCount> values{{
      {has_infinity, -kInfinity},
      {has_infinity, kInfinity},
      {has_nan, kNaN},
      {true, 0.0},
      {true, -0.0},
      {has_nan, std::copysign(kNaN, -1.0)},
      {wanted.subnormal, format.smallest()},
      {wanted.subnormal, -format.smallest_normal() / 2},
      {wanted.subnormal, format.smallest_normal() - format.smallest()},
      {has_huge, -kBeyondF16},
      {has_huge, kBeyondF16},
  }};
  const auto [taken, x] = values.at(static_cast<std::size_t>(special));
  const bool outside = x < arg.min.value_or(-kInfinity) || x > arg.max.value_or(kInfinity);
  return taken && !outside ? std::optional(x) : std::nullopt;
}

// What each arg holds at one place.
using Meeting = std::vector<std::optional<double>>;

// First those where all hold the same, then those where they differ.
std::vector<Meeting> meetings_of(const std::vector<const Arg*>& args) {
  std::vector<Meeting> meetings;
  const auto add = [&](int first, int shift, std::ptrdiff_t least) {
    Meeting meeting;
    for (int i = 0; i < std::ssize(args); ++i) {
      const int special = shift == 0 ? first : (first + i * shift) % kMeetingSpecials;
      meeting.push_back(special_value(static_cast<Special>(special), *args[i]));
    }
    if (std::ranges::count_if(meeting, [](const auto& x) { return x.has_value(); }) >= least) {
      meetings.push_back(std::move(meeting));
    }
  };
  for (int special = 0; special < kSpecialCount; ++special) {
    add(special, 0, 1);
  }
  for (int shift = 1; shift < kMeetingSpecials; ++shift) {
    for (int special = 0; special < kMeetingSpecials; ++special) {
      add(special, shift, 2);
    }
  }
  return meetings;
}

// Places depend only on an axis's length, so args that share an axis share them.
class SpecialPlanter {
 public:
  SpecialPlanter(Value& value, const Arg& arg, Meeting own, std::uint64_t seed)
      : value_(value),
        arg_(arg),
        own_(std::move(own)),
        columns_(value.shape.empty() ? 1 : value.shape.back()),
        rows_(value.size() / columns_),
        column_order_(columns_, seed),
        row_order_(rows_, seed),
        random_(seed, -1) {}

  void plant() {
    if (columns_ == 1) {
      plant_meetings(0, row_order_, rows_);
      return;
    }
    for (std::int64_t i = 0; i < std::min<std::int64_t>({rows_ / 3, kMeetingSpecials, std::ssize(own_)}); ++i) {
      fill_next_row(own_[i], 0, columns_);
    }
    plant_meetings(row_order_[used_rows_++] * columns_, column_order_, columns_);
    plant_alone({Special::kNan, Special::kInfinite, Special::kMinusInfinity});
    // As a mask that hides the first or the last tiles whole.
    const auto masked = special_value(Special::kMinusInfinity, arg_);
    if (masked) {
      fill_next_row(masked, 0, columns_ * 3 / 4);
      fill_next_row(masked, columns_ - columns_ * 3 / 4, columns_);
    }
    for (std::int64_t round = 0; round <= rows_ / 32; ++round) {
      for (int special = kSpecialCount - 1; special >= 0; --special) {
        plant_alone({static_cast<Special>(special)});
      }
    }
  }

 private:
  void plant_meetings(std::int64_t start, const Scatter& order, std::int64_t length) {
    for (std::int64_t i = 0; i < std::min(std::ssize(own_), (3 * length + 3) / 4); ++i) {
      value_.reals[start + order[i]] = own_[i].value_or(value_.reals[start + order[i]]);
    }
  }

  void plant_alone(std::initializer_list<Special> specials) {
    for (const Special special : specials) {
      if (const auto x = special_value(special, arg_)) {
        const std::int64_t column = random_.below(columns_);
        fill_next_row(x, column, column + 1);
      }
    }
  }

  void fill_next_row(std::optional<double> x, std::int64_t begin, std::int64_t end) {
    if (x && used_rows_ < rows_) {
      const auto row = value_.reals.begin() + row_order_[used_rows_] * columns_;
      std::fill(row + begin, row + end, *x);
    }
    ++used_rows_;
  }

  Value& value_;
  const Arg& arg_;
  Meeting own_;  // Its part in each meeting.
  std::int64_t columns_;
  std::int64_t rows_;
  Scatter column_order_;
  Scatter row_order_;
  Random random_;
  std::int64_t used_rows_ = 0;
};

}  // namespace

void plant_special_values(const Invocation& invocation, Tensors& inputs, std::uint64_t seed) {
  std::vector<const Arg*> args;
  for (const auto& arg : invocation.args) {
    if (holds_input(arg) && is_float(arg.dtype) && arg.specials.any() && arg.spec->file.empty() &&
        element_count(arg.shape) > 0) {
      args.push_back(&arg);
    }
  }
  const std::vector<Meeting> meetings = meetings_of(args);
  for (std::size_t i = 0; i < args.size(); ++i) {
    Meeting own;
    for (const Meeting& meeting : meetings) {
      own.push_back(meeting[i]);
    }
    Value value = *inputs.at(args[i]->name());
    SpecialPlanter(value, *args[i], std::move(own), seed).plant();
    inputs[args[i]->name()] = share(std::move(value));
  }
}

}  // namespace kassay
