#pragma once

#include <chrono>
#include <map>

#include "harness/results/results.h"

namespace kassay {

// A bar on a terminal, and plain lines in a log. It writes to standard error.
class Progress {
 public:
  explicit Progress(std::int64_t total);
  // For work other than a sweep. A log gets `opening` as its first line.
  Progress(std::int64_t total, const std::string& opening);
  void add(const VariantResult& result);
  // `finding` is the line that announces one, or is empty.
  void add_finished(const std::string& finding);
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

// A line on stderr, in place of any bar.
void print_notice(const std::string& line);

}  // namespace kassay
