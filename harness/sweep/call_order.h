#pragma once

#include <mutex>

#include "harness/sweep/job.h"
#include "harness/sweep/options.h"

namespace kassay {

// Workers are shared, so what a kernel remembers could make a verdict depend on which variants a worker met before.
// This says which variants are launched in isolation, by themselves and then after earlier calls. At first that is a
// sample. Once a kernel is seen to keep state, it is all of its suite.
class CallOrder {
 public:
  CallOrder(const std::vector<Variant>& variants, const SweepOptions& options);

  Isolation isolation_for(const Job& job);
  bool is_only_variant(const Job& job);
  std::vector<Variant> earlier_calls(const Job& job);
  // It hangs by itself, and so serves as no earlier call.
  void avoid_as_earlier_call(const std::string& id);

  // Whether a new process has yet to show that this symptom owes nothing to other variants.
  bool needs_confirming(const Job& job, const std::string& symptom);
  void confirm(const Job& job, const std::string& symptom);
  void require_isolation(const Job& job, Isolation isolation);
  // The suite's code cannot be loaded twice in one process.
  void forbid_reloading(const Job& job);
  bool may_reload(const Job& job);

  void note_result(const Job& job, const VariantResult& result);
  // Between rounds: marks the variants that passed in less isolation than their suites have since proved to need.
  // False if there are none.
  bool plan_repeats();
  [[nodiscard]] bool is_repeated(const Job& job) const { return states_[job.index].repeating; }

 private:
  struct SuiteState {
    std::size_t variants = 0;
    bool is_costly = false;
    bool reloads = true;
    Isolation required = Isolation::kNone;
    std::set<std::string> confirmed;
  };

  struct VariantState {
    bool chosen = false;
    bool passed = false;
    bool repeating = false;
    Isolation had = Isolation::kNone;
    Isolation repeated_for = Isolation::kNone;
  };

  SuiteState& state_of(const Job& job) { return suites_.at(job.invocation.suite.get()); }

  const std::vector<Variant>& variants_;
  std::uint64_t seed_;
  std::mutex mutex_;
  std::map<const Suite*, SuiteState> suites_;
  std::vector<VariantState> states_;
  std::set<std::string> avoided_;
};

// Whether anything of one launch could outlast it, in a process that another shape may come to.
bool may_keep_state(const Job& job, const StoredBinary* binary);

}  // namespace kassay
