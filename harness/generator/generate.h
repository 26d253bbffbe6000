#pragma once

#include <optional>

#include "harness/generator/dialect.h"

namespace kassay::generator {

// Of every so many numbers, the first ones are the matrix's and the others are random compositions.
inline constexpr std::int64_t kNumbersInGroup = 3;

inline bool is_in_matrix(const Dialect& dialect, std::int64_t number) {
  return number % kNumbersInGroup < dialect.matrix_numbers;
}

// Depends on nothing but its arguments. Nothing for a part of the matrix that the dialect lacks.
std::optional<Program> generate(const Dialect& dialect, std::uint64_t seed, std::int64_t number);

}  // namespace kassay::generator
