// Freivalds's check: if c is a b, then c r is a (b r) for any vector r. That covers every element, in one pass over
// each matrix. An error that it misses is below (k + n) 2^-50 of the magnitudes of its row's terms.
#include "references/product_help.h"

#include <algorithm>
#include <cmath>
#include <random>
#include <stdexcept>

namespace kassay {
namespace {

// Sums, each with the sum of its terms' absolute values.
struct Column {
  std::vector<double> values;
  std::vector<double> magnitudes;
};

// From 1 to 2, so that no element counts for little and two errors do not cancel.
Column random_column(std::int64_t size) {
  std::mt19937_64 random(size);
  std::vector<double> values(size);
  std::ranges::generate(values, [&] { return 1 + static_cast<double>(random() >> 11U) * 0x1p-53; });
  return {values, values};
}

// [batch, rows, columns] times [batch, columns].
Column times_column(const Array<double>& matrices, std::int64_t rows, std::int64_t columns, const Column& column) {
  const std::int64_t count = std::ssize(matrices) / columns;
  Column result{std::vector<double>(count), std::vector<double>(count)};
  const auto sum_row = [&](std::int64_t row) {
    double value = 0;
    double magnitude = 0;
    for (std::int64_t i = row * columns, j = row / rows * columns; i < (row + 1) * columns; ++i, ++j) {
      value += matrices[i] * column.values[j];
      magnitude += std::abs(matrices[i]) * column.magnitudes[j];
    }
    result.values[row] = value;
    result.magnitudes[row] = magnitude;
  };
  for_each_index(count, sum_row, kElementsPerThread / columns + 1);
  return result;
}

bool rows_agree(const Column& expected, const Column& actual, const ProductShape& shape) {
  const double share = static_cast<double>(shape.k + shape.n) * 0x1p-51;
  for (std::size_t row = 0; row < expected.values.size(); ++row) {
    const bool agrees = std::abs(actual.values[row] - expected.values[row]) <= share * expected.magnitudes[row];
    if (!agrees) {
      return false;
    }
  }
  return true;
}

}  // namespace

std::optional<Array<double>> ProductHelp::product(const Array<double>& a, const Array<double>& b,
                                                  const ProductShape& shape) {
  if (!takes(shape)) {
    return std::nullopt;
  }
  const Column column = random_column(shape.batch * shape.n);
  const Column expected = times_column(a, shape.m, shape.k, times_column(b, shape.k, shape.n, column));
  // A NaN or an infinity would hide the rest of its row.
  if (!std::ranges::all_of(expected.magnitudes, [](double magnitude) { return std::isfinite(magnitude); })) {
    return std::nullopt;
  }
  try {
    Array<double> c = helper->multiply(a, b, shape);
    if (rows_agree(expected, times_column(c, shape.m, shape.n, column), shape)) {
      was_used = true;
      return c;
    }
    trouble = "a product there failed the host's check";
  } catch (const std::runtime_error& error) {
    trouble = error.what();
  }
  return std::nullopt;
}

}  // namespace kassay
