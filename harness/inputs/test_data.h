#pragma once

#include <mutex>

#include "harness/inputs/image.h"

namespace kassay {

// One kind of input, ready to launch. The inputs live on only in the image.
struct TestCase {
  InputKind kind = InputKind::kExact;
  Array<std::byte> image;
  Tensors hidden;
  std::map<std::string, Expectation> expected;
};

// The inputs and references that all variants of one size and dtype share.
class TestData {
 public:
  TestData(Invocation invocation, const std::vector<std::string>& chosen_kinds, std::uint64_t seed,
           FunctionCaller call);

  // Each kind is prepared once, on any thread. Then `finish` is called once, before anything below.
  [[nodiscard]] std::size_t kind_count() const { return kinds_.size(); }
  void prepare(std::size_t kind);
  void finish();
  [[nodiscard]] bool is_finished() const { return finished_; }

  // Why there is no reference to judge by; empty if there is one.
  [[nodiscard]] const std::string& failure() const { return failure_; }
  [[nodiscard]] const std::vector<TestCase>& cases() const { return cases_; }
  [[nodiscard]] const std::vector<ByteRange>& protected_bytes() const { return protected_bytes_; }
  [[nodiscard]] const std::vector<std::string>& notes() const { return notes_; }
  // A wrong result that would pass; empty if none was found.
  [[nodiscard]] const std::string& blind_spot() const { return blind_spot_; }
  [[nodiscard]] const std::map<std::string, double>& smallest_errors() const { return smallest_errors_; }

  [[nodiscard]] Tensors inputs_of(const TestCase& test_case) const;
  // What a test case's outputs may be under another precision. `name` stands for that precision in the cache.
  const std::map<std::string, Expectation>& expected_under(const TestCase& test_case, const std::string& name,
                                                           const Precision& precision);

 private:
  Invocation invocation_;
  std::vector<InputKind> kinds_;
  std::uint64_t seed_;
  FunctionCaller call_;
  std::vector<TestCase> cases_;
  std::vector<ByteRange> protected_bytes_;
  std::mutex mutex_;
  std::string failure_;
  std::string undefined_;
  std::vector<std::string> notes_;
  std::string blind_spot_;
  std::map<std::string, double> smallest_errors_;
  bool finished_ = false;
  std::map<std::pair<InputKind, std::string>, std::map<std::string, Expectation>> relaxed_;
};

struct DataSize {
  std::uint64_t kept_bytes = 0;     // Of all its test cases, while any variant needs them.
  std::uint64_t working_bytes = 0;  // While one kind is being prepared.
};

DataSize estimate_size(const Invocation& invocation, std::size_t kinds);

}  // namespace kassay
