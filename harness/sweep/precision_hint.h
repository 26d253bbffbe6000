#pragma once

#include "harness/inputs/test_data.h"

namespace kassay {

struct FailedLaunch {
  const TestCase* test_case;
  Array<std::byte> after;
};

// Names the tightest declaration under which these would have been right, and what it would cost in smallest_error.
// Empty if there is none.
std::string precision_hint(const Invocation& invocation, TestData& data, const std::vector<FailedLaunch>& launches);

}  // namespace kassay
