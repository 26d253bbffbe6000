#pragma once

#include <memory>

#include "harness/workers/placement.h"

namespace kassay {

// A request's `space` in this process: reserved addresses, of which only some pages can be reached.
class HostSpace {
 public:
  explicit HostSpace(Json space);
  [[nodiscard]] std::byte* data() const { return memory_.get(); }
  [[nodiscard]] const Json& described() const { return space_; }

 private:
  Json space_;
  std::shared_ptr<std::byte> memory_;
};

}  // namespace kassay
