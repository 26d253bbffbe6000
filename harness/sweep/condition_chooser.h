#pragma once

#include "harness/sweep/causes.h"
#include "harness/sweep/options.h"

namespace kassay {

// What a kernel runs on.
struct LaunchSite {
  bool on_gpu = false;
  bool given_stream = false;  // Its own host code is told a stream, and must keep to it.
};

// Chooses the conditions of one variant's launches. It gives up those that the worker or the kernel cannot take.
class ConditionChooser {
 public:
  ConditionChooser(const Invocation& invocation, TestData& data, const Launcher& launcher, const SweepOptions& options,
                   LaunchSite site);

  // `number` counts the launches on this test case from 0.
  [[nodiscard]] LaunchConditions conditions_of(const TestCase& test_case, int number) const;
  [[nodiscard]] std::optional<std::uint32_t> shared_fill(const TestCase& test_case) const;
  void take_refusals(const Json& reply);
  void stop_fencing() { fences_ = false; }
  void stop_poisoning() { poisons_shared_memory_ = false; }

  // If one of these is true, the fences have changed, and the launch is to be made again.
  bool fences_explain_crash(const TestCase& test_case, const Fencing& fencing, const std::string& cause);
  bool fences_explain_wrong_result(const TestCase& test_case, const Fencing& fencing);

  bool poison_explains_wrong_result(const TestCase& test_case);

  [[nodiscard]] const std::optional<StrayRead>& stray_read() const { return stray_read_; }
  // What may not have shown, and why.
  [[nodiscard]] std::vector<std::string> notes() const;

 private:
  [[nodiscard]] bool is_fenced(std::ptrdiff_t kind) const;
  void give_up(bool& asked, const char* loss, const std::string& reason);

  const ImageLayout& layout_;
  const TestData& data_;
  CauseFinder causes_;
  std::ptrdiff_t kinds_;
  bool has_indices_;

  bool fences_;
  std::int64_t fenced_alignment_ = kFencedAlignment;
  bool late_inputs_;
  bool poisons_shared_memory_;
  std::optional<StrayRead> stray_read_;
  std::vector<std::string> refusals_;
};

// Whether a worker's reply says that it did what this key stands for.
bool follows(const Json& reply, const char* key);

}  // namespace kassay
