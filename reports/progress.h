#pragma once

#include <chrono>
#include <map>

#include "harness/results/results.h"

namespace kassay {

// A bar on a terminal, and plain lines in a log. It writes to standard error.
class Progress {
 public:
  explicit Progress(std::int64_t total);
  void add(const VariantResult& result);
  // Takes the bar away.
  void finish() const;

 private:
  [[nodiscard]] std::string status(double seconds) const;

  std::int64_t total_;
  std::int64_t done_ = 0;
  std::int64_t findings_ = 0;
  bool on_terminal_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  double shown_at_ = 0;
};

}  // namespace kassay
