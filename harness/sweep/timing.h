#pragma once

#include "harness/sweep/launch_loop.h"

namespace kassay {

struct Timing {
  std::optional<double> seconds;  // For one launch.
  std::int64_t launches = 0;
  std::optional<Reply> failure;  // The reply that ended it early.
};

// `memory` is a staged test case. Buffers are not restored between the launches.
Timing time_kernel(const Launcher& launch, const Json& memory);

}  // namespace kassay
