#pragma once

#include "harness/sweep/decide.h"
#include "harness/sweep/staging.h"

namespace kassay {

// Launches again under other conditions, to tell which of them made a launch fail. None of these launches is counted.
class CauseFinder {
 public:
  CauseFinder(const Invocation& invocation, TestData& data, const Launcher& launcher)
      : invocation_(invocation), data_(data), launcher_(launcher) {}

  // Whether it crashes where its buffers are aligned as with this fencing, but have no fences.
  bool crashes_unfenced(const TestCase& test_case, Fencing fencing);
  // The buffer whose fence alone makes it crash; empty if there is none.
  std::string buffer_that_is_overrun(const TestCase& test_case, Fencing fencing);
  // Whether it is steadily wrong at a fenced buffer's alignment, and right at the image's.
  bool is_wrong_only_misaligned(const TestCase& test_case);
  bool is_wrong_only_with_poisoned_shared_memory(const TestCase& test_case);

 private:
  enum class Result { kRight, kWrong, kCrash, kUntold };

  Result launch(const TestCase& test_case, const Fencing& fencing, std::optional<std::uint32_t> shared_fill = {});

  const Invocation& invocation_;
  TestData& data_;
  const Launcher& launcher_;
  SharedMemory stage_;  // The launch in question still lies in the loop's own.
};

}  // namespace kassay
