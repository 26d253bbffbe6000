#include "harness/sweep/causes.h"

#include "harness/inputs/random.h"

namespace kassay {
namespace {

// So many in a row are unlikely to be a race's luck.
constexpr int kLaunchesToAgree = 4;
// A race would fail so often with poison, and never with zeros, once in 2^10 times.
constexpr int kFailuresToBlamePoison = 10;
constexpr int kPatience = 10;  // Launches, for each failure.

}  // namespace

CauseFinder::Result CauseFinder::launch(const TestCase& test_case, const Fencing& fencing,
                                        std::optional<std::uint32_t> shared_fill) {
  const StagedCase staged(invocation_, test_case, {LaunchConditions{.fencing = fencing}}, shared_fill, stage_);
  const Reply reply = staged.launch(launcher_);
  if (!reply.ok()) {
    return diagnose_launch(reply).verdict == Verdict::kCrash ? Result::kCrash : Result::kUntold;
  }
  const bool right = reply.body.value("violations", Json::array()).empty() &&
                     check_launch(invocation_, data_, test_case, staged.result(0)).right;
  return right ? Result::kRight : Result::kWrong;
}

bool CauseFinder::crashes_unfenced(const TestCase& test_case, Fencing fencing) {
  fencing.only = "";
  return launch(test_case, fencing) == Result::kCrash;
}

std::string CauseFinder::buffer_that_is_overrun(const TestCase& test_case, Fencing fencing) {
  for (const Buffer& buffer : invocation_.layout->buffers) {
    fencing.only = buffer.name;
    if (launch(test_case, fencing) == Result::kCrash) {
      return buffer.name;
    }
  }
  return "";
}

bool CauseFinder::is_wrong_only_misaligned(const TestCase& test_case) {
  for (int i = 0; i < kLaunchesToAgree; ++i) {
    if (launch(test_case, {Fence::kAfter, kFencedAlignment, ""}) != Result::kWrong ||
        launch(test_case, {Fence::kAfter, kBufferAlignment, ""}) != Result::kRight) {
      return false;
    }
  }
  return true;
}

// Another process on the GPU may clear the poison, so not every launch with it need fail.
bool CauseFinder::is_wrong_only_with_poisoned_shared_memory(const TestCase& test_case) {
  int failures = 0;
  for (int i = 0; failures < kFailuresToBlamePoison && i < kPatience * (failures + 2); ++i) {
    // In no order that a kernel which fails every so many launches could keep step with.
    const bool poisoned = i > 0 && mixed(i) % 2 == 0;
    const Result result = launch(test_case, {}, poisoned ? shared_poison(test_case.kind) : 0);
    if (poisoned && result == Result::kWrong) {
      ++failures;
    } else if (result != Result::kRight) {
      return false;
    }
  }
  return failures == kFailuresToBlamePoison;
}

}  // namespace kassay
