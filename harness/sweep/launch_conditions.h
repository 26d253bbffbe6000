#pragma once

#include <optional>
#include <string>
#include <vector>

#include "harness/suite/invocation.h"

namespace kassay {

// A fence is an unmapped page right after a buffer, or right before it.
enum class Fence { kNone, kAfter, kBefore };

// What DSLs specialise on, and the widest access that every GPU has. A buffer keeps it when it ends at a fence.
inline constexpr std::int64_t kFencedAlignment = 16;

struct Fencing {
  Fence side = Fence::kNone;
  std::int64_t alignment = kFencedAlignment;
  // If set, only the buffer of that name has its fence, and none if it is empty. The others are aligned as if they had.
  std::optional<std::string> only;

  // Whether some buffer is then less aligned than in the image.
  [[nodiscard]] bool misaligns(const ImageLayout& layout) const;
  bool operator==(const Fencing&) const = default;
};

// How one launch differs from another on the same inputs.
struct LaunchConditions {
  Fencing fencing;
  bool contended = false;
  bool late = false;  // Its inputs arrive late, on a non-blocking stream.
};

// Adds the keys that ask a worker for these launches to a request's `memory`.
void describe_conditions(const ImageLayout& layout, const std::vector<LaunchConditions>& launches, Json& memory);

}  // namespace kassay
