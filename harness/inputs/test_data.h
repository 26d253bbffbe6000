#pragma once

#include <mutex>
#include <set>

#include "harness/inputs/image.h"
#include "harness/inputs/rounding_models.h"
#include "references/sensitivity.h"

namespace kassay {

// One kind of input, ready to launch. The inputs live on only in the image.
struct TestCase {
  InputKind kind = InputKind::kExact;
  Array<std::byte> image;
  Tensors hidden;
  Expectations expected;
  // On one kind of input, where the suite has models: each, with what it expects. The last expects `expected`.
  std::vector<RoundingModel> models;
  std::vector<Expectations> expected_by_tighter_models;
  int draw = 0;         // The number of a further draw of its kind.
  std::string purpose;  // What that is for.
  bool has_products_from_gpu = false;
};

// The inputs and references that all variants of one size and dtype share.
class TestData {
 public:
  TestData(Invocation invocation, const std::vector<std::string>& chosen_kinds, std::uint64_t seed, FunctionCaller call,
           bool draws_further = true);

  // Each kind will wait on disk, from when it is ready.
  void spill_kinds() { spills_ = true; }
  // Whoever launches on it then makes no long batches, and no references that only explain a finding.
  void keep_to_least_memory();
  [[nodiscard]] bool has_spare_memory() const { return has_spare_memory_; }
  // Each kind is prepared once, on any thread. Then `finish` is called once, before anything below.
  [[nodiscard]] std::size_t kind_count() const { return kinds_.size(); }
  void prepare(std::size_t kind);
  void finish();
  [[nodiscard]] bool is_finished() const { return finished_; }

  // Why there is no reference to judge by; empty if there is one.
  [[nodiscard]] const std::string& failure() const { return failure_; }
  [[nodiscard]] const std::vector<TestCase>& cases() const { return cases_; }
  // They add to what is tried, and not to the proof that a check can fail.
  [[nodiscard]] const std::vector<TestCase>& further_cases() const { return further_cases_; }
  // For VariantResult::inputs_left_out.
  [[nodiscard]] const std::set<std::string>& left_out() const { return left_out_; }
  [[nodiscard]] const std::vector<ByteRange>& protected_bytes() const { return protected_bytes_; }
  [[nodiscard]] const std::vector<std::string>& notes() const { return notes_; }
  // A wrong result that would pass; empty if none was found.
  [[nodiscard]] const std::string& blind_spot() const { return blind_spot_; }
  // By output, but for those that have an `accept`.
  [[nodiscard]] const std::map<std::string, Sensitivity>& sensitivities() const { return sensitivities_; }
  [[nodiscard]] const FunctionCaller& caller() const { return call_; }

  [[nodiscard]] Tensors inputs_of(const TestCase& test_case) const;
  // What a test case's outputs may be under another precision. `name` stands for that precision in the cache. A `trial`
  // is as in a ReferenceQuestion.
  const Expectations& expected_under(const TestCase& test_case, const std::string& name, const Precision& precision,
                                     bool trial = false);
  // As `expected`, with no part of it from a GPU.
  const Expectations& expected_by_host(const TestCase& test_case);
  // How the reference function itself fails the checks of an output, when it is run in the kernel's dtypes; empty if it
  // does not.
  std::string fault_of_reference(const TestCase& test_case, const std::string& output);

 private:
  [[nodiscard]] TestCase ready_to_launch(DrawnCase drawn) const;
  void spill_if_asked(const TestCase& test_case);
  void add_models(const DrawnCase& drawn, TestCase& test_case) const;
  void measure_output(const Arg& output);
  [[nodiscard]] bool accepts_poison(const Arg& output) const;

  Invocation invocation_;
  std::vector<InputKind> kinds_;
  std::uint64_t seed_;
  FunctionCaller call_;
  bool draws_further_;
  bool spills_ = false;
  bool has_spare_memory_ = true;
  std::vector<TestCase> cases_;
  std::vector<TestCase> further_cases_;
  std::set<std::string> left_out_;
  std::vector<ByteRange> protected_bytes_;
  std::mutex mutex_;
  std::string failure_;
  std::string undefined_;
  std::vector<std::string> notes_;
  std::set<std::string> narrowings_;
  std::string blind_spot_;
  std::map<std::string, Sensitivity> sensitivities_;
  bool finished_ = false;
  std::map<std::tuple<const TestCase*, std::string, bool>, Expectations> relaxed_;
  std::map<const TestCase*, std::map<std::string, std::string>> faults_of_reference_;
};

}  // namespace kassay
