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

// Its part in each meeting, for each arg that takes special values.
std::map<const Arg*, Meeting> parts_in_meetings(const Invocation& invocation) {
  std::vector<const Arg*> args;
  for (const auto& arg : invocation.args) {
    if (holds_input(arg) && is_float(arg.dtype) && arg.specials.any() && arg.spec->file.empty() &&
        element_count(arg.shape) > 0) {
      args.push_back(&arg);
    }
  }
  std::map<const Arg*, Meeting> parts;
  for (const Meeting& meeting : meetings_of(args)) {
    for (std::size_t i = 0; i < args.size(); ++i) {
      parts[args[i]].push_back(meeting[i]);
    }
  }
  return parts;
}

// Says what goes into which row of an arg. Places depend only on an axis's length, so args that share an axis share
// them. A tensor of one column counts as one row.
class SpecialRows {
 public:
  SpecialRows(const Arg& arg, Meeting own, std::uint64_t seed)
      : arg_(arg),
        own_(std::move(own)),
        columns_(arg.shape.empty() || arg.shape.back() == 1 ? element_count(arg.shape) : arg.shape.back()),
        rows_(element_count(arg.shape) / columns_),
        column_order_(columns_, seed),
        row_order_(rows_, seed),
        random_(seed, -1) {
    const std::int64_t filled = std::min<std::int64_t>(kMeetingSpecials, std::ssize(own_));
    const std::int64_t filled_first = std::min(rows_ / 3, filled);
    add_filled(0, filled_first);
    for (std::int64_t first = 0; first < std::ssize(own_); first += meetings_in_row()) {
      contents_.push_back({.first_meeting = first});
    }
    rows_to_last_meeting_ = std::ssize(contents_);
    // As a mask that hides the first or the last tiles whole.
    if (const auto masked = special_value(Special::kMinusInfinity, arg_)) {
      contents_.push_back({masked, 0, columns_ * 3 / 4});
      contents_.push_back({masked, columns_ - columns_ * 3 / 4, columns_});
    }
    for (const Special special : {Special::kNan, Special::kInfinite, Special::kMinusInfinity}) {
      add_alone(special);
    }
    add_filled(filled_first, filled);
    needed_rows_ = std::ssize(contents_);
    for (std::int64_t round = 0; round <= rows_ / 32; ++round) {
      for (int special = kSpecialCount - 1; special >= 0; --special) {
        add_alone(static_cast<Special>(special));
      }
    }
  }

  [[nodiscard]] int turns(bool whole_rows) const {
    return static_cast<int>(((whole_rows ? needed_rows_ : rows_to_last_meeting_) + rows_ - 1) / rows_);
  }

  void plant(Value& value, int turn) const {
    const std::int64_t first = turn % turns(true) * rows_;
    for (std::int64_t i = 0; i < std::min(rows_, std::ssize(contents_) - first); ++i) {
      const Content& content = contents_[first + i];
      const auto row = value.reals.begin() + row_order_[i] * columns_;
      if (content.first_meeting) {
        const std::int64_t count = std::min(meetings_in_row(), std::ssize(own_) - *content.first_meeting);
        for (std::int64_t j = 0; j < count; ++j) {
          row[column_order_[j]] = own_[*content.first_meeting + j].value_or(row[column_order_[j]]);
        }
      } else if (content.value) {
        std::fill(row + content.begin, row + content.end, *content.value);
      }
    }
  }

 private:
  // Of one row: a run of one value, or some meetings.
  struct Content {
    std::optional<double> value;
    std::int64_t begin = 0;
    std::int64_t end = 0;
    std::optional<std::int64_t> first_meeting;
  };

  [[nodiscard]] std::int64_t meetings_in_row() const { return (3 * columns_ + 3) / 4; }

  void add_filled(std::int64_t first, std::int64_t end) {
    for (std::int64_t i = first; i < end; ++i) {
      contents_.push_back({own_[i], 0, columns_});
    }
  }

  void add_alone(Special special) {
    if (const auto x = special_value(special, arg_)) {
      const std::int64_t column = random_.below(columns_);
      contents_.push_back({x, column, column + 1});
    }
  }

  const Arg& arg_;
  Meeting own_;
  std::int64_t columns_;
  std::int64_t rows_;
  Scatter column_order_;
  Scatter row_order_;
  Random random_;
  std::vector<Content> contents_;
  std::int64_t rows_to_last_meeting_ = 0;
  std::int64_t needed_rows_ = 0;  // The rest only use rows that are to spare.
};

}  // namespace

void plant_special_values(const Invocation& invocation, Tensors& inputs, int turn, std::uint64_t seed) {
  for (auto& [arg, own] : parts_in_meetings(invocation)) {
    Value value = *inputs.at(arg->name());
    SpecialRows(*arg, std::move(own), seed).plant(value, turn);
    inputs[arg->name()] = share(std::move(value));
  }
}

int turns_of_special_values(const Invocation& invocation, const Arg& arg, bool whole_rows) {
  const auto parts = parts_in_meetings(invocation);
  return parts.contains(&arg) ? SpecialRows(arg, parts.at(&arg), 0).turns(whole_rows) : 1;
}

}  // namespace kassay
