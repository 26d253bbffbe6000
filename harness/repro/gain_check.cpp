#include "harness/repro/gain_check.h"

#include <cmath>

namespace kassay {
namespace {

std::int64_t line_of_element(Bias::Line line, std::int64_t i, std::int64_t columns) {
  if (line == Bias::Line::kWhole) {
    return 0;
  }
  return line == Bias::Line::kRow ? i / columns : i % columns;
}

std::string name_of_sums(const std::string& output, Bias::Line line) {
  if (line == Bias::Line::kWhole) {
    return "weighted sum of " + output;
  }
  return "weighted sum of " + output + (line == Bias::Line::kRow ? "'s row" : "'s column");
}

}  // namespace

std::optional<TensorCheck> gain_check(const Arg& output, const Expectation& expected, Bias::Line line,
                                      ReproFiles& files) {
  const auto& gains = expected.gains();
  if (!gains || expected.unordered() || expected.size() == 0) {
    return std::nullopt;
  }
  const std::int64_t columns = output.shape.empty() ? 1 : output.shape.back();
  const std::int64_t lines = line_of_element(line, expected.size() - 1, columns) + 1;
  Value weights = make_value({expected.size()}, DType::kF64);
  std::vector<double> sums(lines);
  for (std::int64_t i = 0; i < expected.size(); ++i) {
    weights.reals[i] = gains->weight(i);
    if (gains->weight(i) != 0) {
      sums[line_of_element(line, i, columns)] += gains->weight(i) * gains->centre(i);
    }
  }

  Value low = make_value({lines}, DType::kF64);
  Value high = make_value({lines}, DType::kF64);
  bool has_limit = false;
  for (std::int64_t index = 0; index < lines; ++index) {
    const double limit = gains->limit(line, index);
    has_limit = has_limit || std::isfinite(limit);
    const double margin = std::isfinite(limit) ? limit * std::abs(sums[index]) : kInfinity;
    low.reals[index] = sums[index] - margin;
    high.reals[index] = sums[index] + margin;
  }
  if (!has_limit) {
    return std::nullopt;
  }
  const auto describe = [&](const Value& value, const char* suffix) {
    return describe_numbers(value, output.name() + suffix, std::nullopt, files);
  };
  return TensorCheck{
      .arg = &output,
      .count = lines,
      .low = describe(low, "_low"),
      .high = describe(high, "_high"),
      .sums = WeightedSums{line, columns, describe(weights, "_weights"), name_of_sums(output.name(), line)}};
}

}  // namespace kassay
