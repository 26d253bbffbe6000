#include "harness/sweep/causes.h"

namespace kassay {
namespace {

// So many in a row are unlikely to be a race's luck.
constexpr int kLaunchesToAgree = 4;

}  // namespace

CauseFinder::Result CauseFinder::launch(const TestCase& test_case, const Fencing& fencing,
                                        std::optional<std::uint32_t> shared_fill) {
  const StagedCase staged(invocation_, test_case, {Conditions{.fencing = fencing}}, shared_fill, stage_);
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

bool CauseFinder::is_right_with_zeros_in_shared_memory(const TestCase& test_case) {
  for (int i = 0; i < kLaunchesToAgree; ++i) {
    if (launch(test_case, {}, 0) != Result::kRight) {
      return false;
    }
  }
  return true;
}

}  // namespace kassay
