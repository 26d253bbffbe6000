#pragma once

#include <string>

#include "harness/results/results.h"
#include "harness/sweep/launch_conditions.h"

namespace kassay {

// What a program looks for.
struct Symptom {
  enum class Kind { kValues, kInputOverwritten, kGuardBand, kCrash, kHang, kCompileFailure, kCompileHang };

  Kind kind = Kind::kValues;
  std::string arg;      // Empty: every output.
  std::string message;  // Words of the compiler's or runtime's that tell this failure from others.
  double seconds = 0;   // What counts as a hang.
  bool needs_contention = false;
  Fencing fencing;  // Of `arg`.
  bool needs_late_inputs = false;
  std::optional<std::uint32_t> shared_poison;

  [[nodiscard]] bool launches() const { return kind != Kind::kCompileFailure && kind != Kind::kCompileHang; }
  [[nodiscard]] bool compares() const { return kind <= Kind::kGuardBand; }
};

Symptom symptom_of(const VariantResult& finding, double timeout);

}  // namespace kassay
