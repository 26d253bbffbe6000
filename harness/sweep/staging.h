#pragma once

#include "harness/inputs/test_data.h"
#include "harness/support/mapping.h"
#include "harness/sweep/launch_conditions.h"
#include "harness/workers/worker.h"

namespace kassay {

// Sends a request that has its `op` and `memory`, adding what says which kernel to launch. After a crash, the next
// request goes to a new worker.
using Launcher = std::function<Reply(Json request)>;

// A test case in shared memory, with a slot for the result of each launch.
class StagedCase {
 public:
  // `shared_fill` is the word that a GPU's shared memory is to hold before each.
  StagedCase(const Invocation& invocation, const TestCase& test_case, const std::vector<LaunchConditions>& launches,
             std::optional<std::uint32_t> shared_fill, SharedMemory& stage);

  // The request's `memory`.
  [[nodiscard]] const Json& memory() const { return memory_; }
  [[nodiscard]] Reply launch(const Launcher& launcher) const {
    return launcher({{"op", "launch"}, {"memory", memory_}});
  }
  // The image that a launch left. Both count from 0.
  [[nodiscard]] const std::byte* result(std::size_t launch) const { return slots_ + (launch + 1) * bytes_; }
  // After a failure: the first launch that left nothing, or else the last.
  [[nodiscard]] std::size_t failed_launch() const;

 private:
  std::size_t bytes_;
  std::size_t launches_;
  std::byte* slots_;
  Json memory_;
};

// For a sparse image. If the worker cannot place pieces, it is given the whole image, gaps and all.
Launcher with_sparse_fallback(const Invocation& invocation, const Launcher& launcher);

}  // namespace kassay
