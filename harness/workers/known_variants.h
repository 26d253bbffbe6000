#pragma once

#include <map>

#include "harness/support/json.h"

namespace kassay {

// The status that asks for a request again, this time with its `setup`.
inline constexpr const char* kUnknownVariant = "unknown-variant";

// A variant's plan, file and args take longer to send than a small kernel takes to run, so kassay's own workers get
// them once, as `setup`, and later requests name only the `variant`.
class KnownVariants {
 public:
  // Null if this worker never had it, or has forgotten it.
  const Json* setup_for(const Json& request) {
    const std::size_t variant = request.at("variant");
    if (const auto setup = request.find("setup"); setup != request.end()) {
      if (setups_.size() >= kMostSetups) {
        setups_.clear();
      }
      setups_[variant] = *setup;
    }
    const auto found = setups_.find(variant);
    return found == setups_.end() ? nullptr : &found->second;
  }

 private:
  static constexpr std::size_t kMostSetups = 1024;

  std::map<std::size_t, Json> setups_;
};

}  // namespace kassay
