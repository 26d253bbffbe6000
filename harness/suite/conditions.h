#pragma once

#include "harness/suite/suite.h"

namespace kassay {

// Conditions as in a suite's `where`: over its axes, the axes of traits, its scalar args and stride().
class Conditions {
 public:
  Conditions(SuitePtr suite, const std::vector<Formula>& conditions);

  // Throws UsageError.
  [[nodiscard]] bool hold(const Json& params) const;

 private:
  SuitePtr suite_;
  std::vector<Formula> on_axes_;
  std::vector<Formula> on_args_;  // These need the variant resolved, which only the others may make possible.
  Scope defaults_;
};

}  // namespace kassay
