#include "references/gains.h"

#include <fmt/format.h>

#include "references/encoding.h"
#include "references/student.h"

namespace kassay {
namespace {

// The test of each element says all there is to say of a shorter line.
constexpr std::int64_t kShortestLine = 4;
constexpr std::int64_t kMostBlocks = 16;

}  // namespace

std::string Bias::description() const {
  std::string subject = "the whole output";
  if (line != Line::kWhole) {
    subject = fmt::format("{} {}", line == Line::kRow ? "row" : "column", index);
  }
  return fmt::format("{} is {:.2g}% too {}, where rounding explains {:.2g}%", subject, 100 * std::abs(gain),
                     gain > 0 ? "large" : "small", 100 * limit);
}

std::int64_t count_lines(const Shape& shape) {
  const std::int64_t columns = shape.empty() ? 1 : shape.back();
  return 1 + element_count(shape) / std::max<std::int64_t>(columns, 1) + columns;
}

Gains::Gains(const Shape& shape, DType dtype, Array<double> centres, Array<double> weights)
    : dtype_(dtype),
      columns_(shape.empty() ? 1 : shape.back()),
      rows_(element_count(shape) / columns_),
      centres_(std::move(centres)),
      weights_(std::move(weights)),
      squares_(count_lines(shape)),
      missed_(squares_.size()) {}

template <typename Term>
std::vector<double> Gains::sum_lines(const Term& term) const {
  // The blocks depend on the shape alone, so the sums are the same on any number of threads.
  const std::int64_t blocks = std::clamp<std::int64_t>(rows_ * columns_ / kElementsPerThread, 1, kMostBlocks);
  std::vector<double> sums(1 + rows_ + columns_);
  std::vector<std::vector<double>> columns_by_block(std::min(blocks, std::max<std::int64_t>(rows_ / kMostBlocks, 1)));
  const auto sum_block = [&](std::int64_t block) {
    std::vector<double>& columns = columns_by_block[block];
    columns.resize(columns_);
    const std::int64_t count = std::ssize(columns_by_block);
    for (std::int64_t row = rows_ * block / count; row < rows_ * (block + 1) / count; ++row) {
      double of_row = 0;
      for (std::int64_t column = 0; column < columns_; ++column) {
        const std::int64_t i = row * columns_ + column;
        const double value = weights_[i] == 0 ? 0 : weights_[i] * term(i);
        of_row += value;
        columns[column] += value;
      }
      sums[1 + row] = of_row;
    }
  };
  for_each_index(std::ssize(columns_by_block), sum_block, 1);
  for (const std::vector<double>& columns : columns_by_block) {
    for (std::int64_t column = 0; column < columns_; ++column) {
      sums[1 + rows_ + column] += columns[column];
    }
  }
  for (std::int64_t row = 0; row < rows_; ++row) {
    sums[0] += sums[1 + row];
  }
  return sums;
}

void Gains::add_run(const Array<double>& stored) {
  const auto sums = sum_lines([&](std::int64_t i) { return std::isfinite(stored[i]) ? stored[i] - centres_[i] : 0; });
  for (std::size_t line = 0; line < sums.size(); ++line) {
    squares_[line] += sums[line] * sums[line];
  }
  ++runs_;
}

void Gains::add_runs(int runs, const Array<double>& squares_of_lines) {
  for (std::size_t line = 0; line < squares_.size(); ++line) {
    squares_[line] += squares_of_lines.at(line);
  }
  runs_ += runs;
}

void Gains::add_variances(const Array<double>& variances) {
  missed_ = sum_lines([&](std::int64_t i) { return weights_[i] * variances[i]; });
}

Bias Gains::line_at(std::int64_t line) const {
  if (line == 0) {
    return {};
  }
  return line <= rows_ ? Bias{Bias::Line::kRow, line - 1} : Bias{Bias::Line::kColumn, line - 1 - rows_};
}

void Gains::set_limits(double chance, double least) {
  const auto deviations = [&](std::int64_t lines, std::int64_t length) {
    const bool is_tested = length >= kShortestLine && (lines > 1 || length == rows_ * columns_);
    return is_tested ? student_limit(runs_, chance / static_cast<double>(lines)) : kInfinity;
  };
  const std::array by_kind{deviations(1, rows_ * columns_), deviations(rows_, columns_), deviations(columns_, rows_)};
  norms_ = sum_lines([&](std::int64_t i) { return centres_[i]; });
  limits_.assign(norms_.size(), kInfinity);
  for (std::int64_t line = 0; line < std::ssize(norms_); ++line) {
    const double deviation = std::sqrt(squares_[line] / runs_ + missed_[line]) / norms_[line];
    const double count = by_kind.at(static_cast<std::size_t>(line_at(line).line));
    if (std::isfinite(deviation) && std::isfinite(count)) {
      limits_[line] = std::max(count * deviation, least);
    }
  }
}

double Gains::limit(Bias::Line line, std::int64_t index) const {
  if (line == Bias::Line::kWhole) {
    return limits_[0];
  }
  return limits_.at(1 + index + (line == Bias::Line::kColumn ? rows_ : 0));
}

std::optional<Bias> Gains::bias_in(const std::byte* actual) const {
  const DTypeInfo& type = info_of(dtype_);
  const auto sums =
      sum_lines([&](std::int64_t i) { return decode_number(load_bits(actual, i, type.bytes), type) - centres_[i]; });
  std::optional<Bias> worst;
  double excess = 1;
  for (std::int64_t line = 0; line < std::ssize(sums); ++line) {
    const double gain = sums[line] / norms_[line];
    if (std::abs(gain) / limits_[line] > excess) {
      excess = std::abs(gain) / limits_[line];
      worst = line_at(line);
      worst->gain = gain;
      worst->limit = limits_[line];
    }
  }
  return worst;
}

}  // namespace kassay
