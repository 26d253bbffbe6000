#pragma once

#include <optional>
#include <string>

#include "references/expectation.h"

namespace kassay {

// What is wrong with an output that its expectation rejected. It is seen as rows (all leading axes) by columns.
struct Mismatch {
  std::int64_t rows = 1;
  std::int64_t columns = 1;
  Array<std::uint8_t> wrong;  // By element.
  std::int64_t count = 0;
  std::optional<std::int64_t> worst;  // The element that `description` ends with, if its value was computed in place.
  bool never_written = false;         // Every wrong element still holds what it did before the launch.
  // "columns 96-103 never written; 128 of 1664 elements are wrong; the worst, at [3, 97], is ..."
  std::string description;
};

// `actual` and `before` are the dense output after and before the launch.
Mismatch diagnose(const Expectation& expectation, const std::byte* actual, const std::byte* before);

}  // namespace kassay
