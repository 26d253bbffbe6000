#include "references/mismatch.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "references/encoding.h"

namespace kassay {
namespace {

constexpr std::size_t kMostListedRanges = 4;
constexpr std::int64_t kMostSearchedLines = 8192;
// Any one value is some multiple of any other, and so a factor or an offset needs this many different witnesses.
constexpr std::size_t kWitnessesOfPattern = 3;
constexpr double kWitnessMargin = 4;
constexpr double kLeastShownFactor = 1e-5;  // From 1.

struct IndexRange {
  std::int64_t first;
  std::int64_t last;
  std::int64_t shift = 0;  // For lines that hold other lines' values.
};

void extend_ranges(std::vector<IndexRange>& ranges, std::int64_t index, std::int64_t shift = 0) {
  if (!ranges.empty() && ranges.back().last + 1 == index && ranges.back().shift == shift) {
    ranges.back().last = index;
  } else {
    ranges.push_back({index, index, shift});
  }
}

std::string range_text(std::int64_t first, std::int64_t last) {
  return first == last ? fmt::format("{}", first) : fmt::format("{}-{}", first, last);
}

// "columns 96-103", or nothing if all are marked or they are too scattered to list.
std::string marked_text(const char* noun, const std::vector<bool>& marked) {
  std::vector<IndexRange> ranges;
  for (std::int64_t i = 0; i < std::ssize(marked); ++i) {
    if (marked[i]) {
      extend_ranges(ranges, i);
    }
  }
  const auto count = std::count(marked.begin(), marked.end(), true);
  if (count == std::ssize(marked) || ranges.size() > kMostListedRanges) {
    return "";
  }
  std::vector<std::string> parts;
  parts.reserve(ranges.size());
  for (const auto& range : ranges) {
    parts.push_back(range_text(range.first, range.last));
  }
  return fmt::format("{}{} {}", noun, count > 1 ? "s" : "", fmt::join(parts, ", "));
}

class Diagnosis {
 public:
  Diagnosis(const Expectation& expected, const std::byte* actual, const std::byte* before)
      : expected_(expected),
        type_(info_of(expected.dtype())),
        actual_(expected.arranged(actual)),
        before_(expected.arranged(before)) {
    result_.columns = expected.shape().empty() ? 1 : expected.shape().back();
    result_.rows = expected.size() / result_.columns;
    result_.wrong.resize(expected.size());
    for_each_index(expected.size(),
                   [&](std::int64_t i) { result_.wrong[i] = expected.accepts_at(i, bits(i)) ? 0 : 1; });
    result_.count = std::ranges::count(result_.wrong, 1);
    result_.never_written =
        all_wrong([&](std::int64_t i) { return bits(i) == load_bits(before_.data(), i, type_.bytes); });
  }

  Mismatch finish() && {
    if (result_.count == 0) {
      return std::move(*this).finish_with_bias();
    }
    const std::string pattern = describe_pattern();
    result_.description = fmt::format("{}{}{} of {} elements {} wrong{}; {}", pattern, pattern.empty() ? "" : "; ",
                                      result_.count, expected_.size(), result_.count == 1 ? "is" : "are",
                                      expected_.unordered() ? " after sorting" : "", describe_worst());
    if (!result_.never_written && !expected_.unordered()) {
      result_.worst = worst();
    }
    return std::move(result_);
  }

 private:
  Mismatch finish_with_bias() && {
    const Bias bias = expected_.gains()->bias_in(actual_.data()).value();
    for (std::int64_t i = 0; i < expected_.size(); ++i) {
      const std::int64_t line = bias.line == Bias::Line::kRow ? i / result_.columns : i % result_.columns;
      result_.wrong[i] = bias.line == Bias::Line::kWhole || line == bias.index ? 1 : 0;
    }
    result_.count = std::ranges::count(result_.wrong, 1);
    result_.never_written = false;
    result_.description = bias.description() + "; each element alone is within its bound";
    return std::move(result_);
  }

  [[nodiscard]] std::uint64_t bits(std::int64_t i) const { return load_bits(actual_.data(), i, type_.bytes); }
  [[nodiscard]] double got(std::int64_t i) const { return decode_number(bits(i), type_); }
  [[nodiscard]] double wanted(std::int64_t i) const { return expected_.reference().number(i); }
  [[nodiscard]] double bound(std::int64_t i) const {
    return std::isfinite(wanted(i)) ? (expected_.highest(i) - expected_.lowest(i)) / 2 : 0;
  }

  template <typename Test>
  [[nodiscard]] bool all_wrong(const Test& test) const {
    for (std::int64_t i = 0; i < expected_.size(); ++i) {
      if (result_.wrong[i] != 0 && !test(i)) {
        return false;
      }
    }
    return true;
  }

  [[nodiscard]] std::int64_t worst() const {
    std::int64_t worst = 0;
    double largest = -1;
    for (std::int64_t i = 0; i < expected_.size(); ++i) {
      const double distance = std::abs(got(i) - wanted(i));
      const double excess = std::isnan(distance) ? kInfinity : std::max(distance - bound(i), 0.0);
      if (result_.wrong[i] != 0 && excess > largest) {
        worst = i;
        largest = excess;
      }
    }
    return worst;
  }

  [[nodiscard]] std::string number_text(std::uint64_t element) const {
    if (!is_float(type_.dtype)) {
      return to_text(type_.dtype == DType::kBool ? Integer{element & 0xffU} : wrap_to(element, type_.dtype));
    }
    const double value = decode_real(element, type_);
    return type_.dtype == DType::kF64 ? fmt::format("{}", value) : fmt::format("{}", static_cast<float>(value));
  }

  [[nodiscard]] std::string describe_worst() const {
    const std::int64_t i = worst();
    return fmt::format("the worst, at {}, is {} where {} is expected, {}", to_text(unflatten(i, expected_.shape())),
                       number_text(bits(i)), number_text(encode_element(expected_.reference(), i, type_)),
                       bound(i) == 0 ? "exactly (bound 0)" : fmt::format("with a bound of {:.3g}", bound(i)));
  }

  [[nodiscard]] std::string describe_place() const {
    std::vector<bool> rows(result_.rows);
    std::vector<bool> columns(result_.columns);
    for (std::int64_t i = 0; i < expected_.size(); ++i) {
      if (result_.wrong[i] != 0) {
        rows[i / result_.columns] = true;
        columns[i % result_.columns] = true;
      }
    }
    const std::string row_text = marked_text("row", rows);
    const std::string column_text = marked_text(expected_.shape().size() > 1 ? "column" : "element", columns);
    return row_text + (row_text.empty() || column_text.empty() ? "" : ", ") + column_text;
  }

  // How far an element may lie from `scale` times the reference, and still fit that.
  [[nodiscard]] double slack(std::int64_t i, double scale) const {
    const double rounding = is_float(type_.dtype) ? 4 * type_.format.unit() * std::abs(got(i)) : 0;
    return 2 * std::abs(scale) * bound(i) + rounding;
  }

  // Whether enough wrong elements stand clear of their slack, and of each other, for a fit to be no accident.
  [[nodiscard]] bool has_witnesses(double scale) const {
    std::vector<double> witnesses;
    for (std::int64_t i = 0; i < expected_.size() && witnesses.size() < kWitnessesOfPattern; ++i) {
      const auto is_clear_of = [&](double value) {
        return std::abs(got(i) - value) > kWitnessMargin * slack(i, scale);
      };
      if (result_.wrong[i] != 0 && is_clear_of(wanted(i)) && std::ranges::all_of(witnesses, is_clear_of)) {
        witnesses.push_back(got(i));
      }
    }
    return witnesses.size() == kWitnessesOfPattern;
  }

  [[nodiscard]] std::string describe_values() const {
    if (result_.never_written) {
      return "never written";
    }
    if (all_wrong([&](std::int64_t i) { return std::isnan(got(i)); })) {
      return "NaN";
    }
    if (all_wrong([&](std::int64_t i) { return got(i) == 0 && wanted(i) != 0; })) {
      return "zero";
    }
    if (result_.count < 4) {
      return "";
    }
    const auto one_step_towards_zero = [&](std::int64_t i) {
      return std::abs(got(i)) < std::abs(wanted(i)) &&
             std::abs(wanted(i)) < std::abs(decode_number(bits(i) + 1, type_));
    };
    if (is_float(type_.dtype) && all_wrong(one_step_towards_zero)) {
      return "truncated, not rounded to nearest";
    }
    const std::int64_t sample = worst();
    const double ratio = got(sample) / wanted(sample);
    const double offset = got(sample) - wanted(sample);
    const auto fits = [&](double scale, double shift) {
      return all_wrong(
          [&](std::int64_t i) { return std::abs(got(i) - (wanted(i) * scale + shift)) <= slack(i, scale); });
    };
    if (fits(1, 0)) {
      return "";  // Errors this small fit any pattern.
    }
    if (fits(2, 0)) {
      return "exactly twice the reference";
    }
    if (fits(-1, 0)) {
      return "the reference negated";
    }
    if (std::abs(ratio - 1) > kLeastShownFactor && fits(ratio, 0) && has_witnesses(ratio)) {
      return fmt::format("{:.6g} times the reference", ratio);
    }
    return fits(1, offset) && has_witnesses(1) ? fmt::format("the reference {:+.6g}", offset) : "";
  }

  // Whole rows, or whole columns, that hold what belongs in others.
  [[nodiscard]] std::string describe_exchange(bool by_rows) const {
    const std::int64_t lines = by_rows ? result_.rows : result_.columns;
    const std::int64_t length = expected_.size() / lines;
    const auto holds = [&](std::int64_t line, std::int64_t source) {
      const auto at = [&](std::int64_t l, std::int64_t i) { return by_rows ? l * length + i : i * lines + l; };
      std::int64_t i = 0;
      while (i < length && expected_.is_checked(at(source, i)) &&
             expected_.accepts_at(at(source, i), bits(at(line, i)))) {
        ++i;
      }
      return i == length;
    };
    std::vector<IndexRange> moves;
    for (std::int64_t line = 0; line < lines && lines <= kMostSearchedLines && length >= 4; ++line) {
      if (holds(line, line)) {
        continue;
      }
      std::int64_t source = 0;
      while (source < lines && !holds(line, source)) {
        ++source;
      }
      if (source == lines) {
        return "";
      }
      extend_ranges(moves, line, source - line);
    }
    const char* noun = by_rows ? "row" : "column";
    return moves.empty() ? "" : describe_moves(noun, moves);
  }

  [[nodiscard]] static std::string describe_moves(const char* noun, const std::vector<IndexRange>& moves) {
    const auto [first, last, shift] = moves[0];
    const std::string here = range_text(first, last);
    const std::string there = range_text(first + shift, last + shift);
    if (moves.size() == 2 && moves[1].first == first + shift && moves[1].last == last + shift &&
        moves[1].shift == -shift) {
      return fmt::format("{}s {} and {} swapped", noun, here, there);
    }
    return fmt::format("{0}{1} {2} {3} the values of {0}{1} {4}{5}", noun, first == last ? "" : "s", here,
                       first == last ? "holds" : "hold", there, moves.size() > 1 ? ", and others are moved too" : "");
  }

  [[nodiscard]] bool is_transposed() const {
    const std::int64_t rows = result_.rows;
    bool transposed = rows > 1 && result_.columns > 1 && result_.count >= 4;
    for (std::int64_t i = 0; transposed && i < expected_.size(); ++i) {
      transposed = expected_.accepts_at(i % rows * result_.columns + i / rows, bits(i));
    }
    return transposed;
  }

  [[nodiscard]] std::string describe_pattern() const {
    std::string values = describe_values();
    if (expected_.unordered()) {
      return result_.never_written ? values : "";
    }
    if (values.empty()) {
      for (const auto& moved :
           {describe_exchange(true), describe_exchange(false), std::string(is_transposed() ? "transposed" : "")}) {
        if (!moved.empty()) {
          return moved;
        }
      }
    }
    const std::string place = describe_place();
    if (place.empty()) {
      return values;
    }
    return values.empty() ? "in " + place : place + " " + values;
  }

  const Expectation& expected_;
  const DTypeInfo& type_;
  Array<std::byte> actual_;
  Array<std::byte> before_;
  Mismatch result_;
};

}  // namespace

Mismatch diagnose(const Expectation& expectation, const std::byte* actual, const std::byte* before) {
  return Diagnosis(expectation, actual, before).finish();
}

}  // namespace kassay
