#pragma once

#include "harness/suite/invocation.h"

namespace kassay {

// How one set of test data is made and used within a limit on memory.
struct MemoryPlan {
  std::uint64_t bytes = 0;         // At the peak. Beyond the limit only if nothing less will do.
  std::size_t most_preparing = 1;  // Kinds of input at once.
  std::size_t most_launching = 1;  // Variants at once.
  bool spills = false;             // Each kind waits on disk while it is not in use.
  // For what a wrong result costs: more launches at once, and references under looser precisions.
  bool has_room_to_spare = true;
};

MemoryPlan plan_memory(const Invocation& invocation, std::size_t kinds, int variants, int jobs,
                       std::uint64_t most_bytes);

}  // namespace kassay
