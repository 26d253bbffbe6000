#pragma once

#include <mutex>

#include "harness/execution/image.h"

namespace kassay {

// One kind of input, ready to launch. The inputs live on only in the image.
struct PreparedTrial {
  InputKind kind = InputKind::kExact;
  Array<std::byte> image;
  Tensors hidden;
  std::map<std::string, Expectation> expected;
};

// The inputs and references that all variants of one size and dtype share.
class Problem {
 public:
  Problem(Invocation invocation, const std::vector<std::string>& chosen_kinds, std::uint64_t seed, FunctionCaller call);

  // Each kind is prepared once, on any thread. Then `finish` is called once, before anything below.
  [[nodiscard]] std::size_t kind_count() const { return kinds_.size(); }
  void prepare(std::size_t kind);
  void finish();

  // Why there is no reference to judge by; empty if there is one.
  [[nodiscard]] const std::string& failure() const { return failure_; }
  [[nodiscard]] const std::vector<PreparedTrial>& trials() const { return trials_; }
  [[nodiscard]] const std::vector<ByteRange>& protected_bytes() const { return protected_bytes_; }
  [[nodiscard]] const std::vector<std::string>& notes() const { return notes_; }
  // A wrong result that would pass; empty if none was found.
  [[nodiscard]] const std::string& blind_spot() const { return blind_spot_; }
  [[nodiscard]] double smallest_error() const { return smallest_error_; }

  [[nodiscard]] Tensors inputs_of(const PreparedTrial& trial) const;
  // What a trial's outputs may be under another precision. `name` stands for that precision in the cache.
  const std::map<std::string, Expectation>& expected_under(const PreparedTrial& trial, const std::string& name,
                                                           const Precision& precision);

 private:
  Invocation invocation_;
  std::vector<InputKind> kinds_;
  std::uint64_t seed_;
  FunctionCaller call_;
  std::vector<PreparedTrial> trials_;
  std::vector<ByteRange> protected_bytes_;
  std::mutex mutex_;
  std::string failure_;
  std::string undefined_;
  std::vector<std::string> notes_;
  std::string blind_spot_;
  double smallest_error_ = 0;
  std::map<std::pair<InputKind, std::string>, std::map<std::string, Expectation>> relaxed_;
};

struct ProblemSize {
  std::uint64_t kept_bytes = 0;     // Of all its trials, while any variant needs them.
  std::uint64_t working_bytes = 0;  // While one kind is being prepared.
};

ProblemSize estimate_size(const Invocation& invocation, std::size_t kinds);

}  // namespace kassay
