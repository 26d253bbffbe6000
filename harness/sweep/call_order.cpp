#include "harness/sweep/call_order.h"

#include <ranges>

#include "harness/explore/earlier_calls.h"

namespace kassay {
namespace {

constexpr std::size_t kFewVariants = 12;
constexpr std::size_t kSmallestSample = 8;
constexpr std::size_t kOneVariantIn = 32;

std::size_t sample_size(const KernelSpec& kernel, bool is_costly, std::size_t variants) {
  if (!is_costly) {
    return variants <= kFewVariants ? variants : std::max(kSmallestSample, variants / kOneVariantIn);
  }
  return kernel.descriptor->compiles_per_shape && !kernel.call ? 0 : 1 + variants / kOneVariantIn;
}

}  // namespace

CallOrder::CallOrder(const std::vector<Variant>& variants, const SweepOptions& options)
    : variants_(variants), seed_(options.settings.seed), states_(variants.size()) {
  // Derived variants have a sample of their own, so that exploring takes nothing from the listed ones.
  std::map<std::pair<const Suite*, bool>, std::vector<std::size_t>> groups;
  for (std::size_t i = 0; i < variants.size(); ++i) {
    ++suites_[variants[i].suite.get()].variants;
    groups[{variants[i].suite.get(), variants[i].derivation != nullptr}].push_back(i);
  }
  if (!options.earlier_calls || options.settings.compile_only) {
    return;
  }
  for (auto& [suite, state] : suites_) {
    state.is_costly = is_costly_to_call_again(*suite);
  }
  for (const auto& [key, group] : groups) {
    const std::size_t count = sample_size(key.first->kernel, suites_.at(key.first).is_costly, group.size());
    for (const std::size_t i : varied_sample(variants, group, count, seed_)) {
      states_[i].chosen = true;
    }
  }
}

Isolation CallOrder::isolation_for(const Job& job) {
  const std::lock_guard lock(mutex_);
  VariantState& state = states_[job.index];
  state.had = std::max(state_of(job).required, state.chosen ? Isolation::kReload : Isolation::kNone);
  return state.had;
}

std::vector<Variant> CallOrder::earlier_calls(const Job& job) {
  std::vector<Variant> calls = earlier_calls_for(job.invocation, seed_);
  const std::lock_guard lock(mutex_);
  std::erase_if(calls, [&](const Variant& call) { return avoided_.contains(call.id); });
  if (state_of(job).is_costly && calls.size() > 1) {
    calls.resize(1);
  }
  return calls;
}

void CallOrder::avoid_as_earlier_call(const std::string& id) {
  const std::lock_guard lock(mutex_);
  avoided_.insert(id);
}

bool CallOrder::needs_confirming(const Job& job, const std::string& symptom) {
  const std::lock_guard lock(mutex_);
  return !state_of(job).confirmed.contains(symptom);
}

bool CallOrder::is_only_variant(const Job& job) { return state_of(job).variants == 1; }

void CallOrder::confirm(const Job& job, const std::string& symptom) {
  const std::lock_guard lock(mutex_);
  state_of(job).confirmed.insert(symptom);
}

void CallOrder::require_isolation(const Job& job, Isolation isolation) {
  const std::lock_guard lock(mutex_);
  state_of(job).required = std::max(state_of(job).required, isolation);
}

void CallOrder::forbid_reloading(const Job& job) {
  const std::lock_guard lock(mutex_);
  state_of(job).reloads = false;
}

bool CallOrder::may_reload(const Job& job) {
  const std::lock_guard lock(mutex_);
  return state_of(job).reloads;
}

void CallOrder::note_result(const Job& job, const VariantResult& result) {
  if (!result.earlier_calls.empty()) {
    require_isolation(job, Isolation::kReload);
  }
  const std::lock_guard lock(mutex_);
  VariantState& state = states_[job.index];
  state.passed = result.verdict == Verdict::kPass || result.verdict == Verdict::kInconclusive;
  if (std::exchange(state.repeating, false)) {
    state.had = std::max(state.had, state.repeated_for);
  }
}

bool CallOrder::plan_repeats() {
  bool any = false;
  for (std::size_t i = 0; i < states_.size(); ++i) {
    VariantState& state = states_[i];
    state.repeated_for = suites_.at(variants_[i].suite.get()).required;
    state.repeating = state.passed && state.had < state.repeated_for;
    any = any || state.repeating;
  }
  return any;
}

bool may_keep_state(const Job& job, const StoredBinary* binary) {
  return job.route.in_runtime() || (job.invocation.suite->kernel.is_native() && binary->has_variables);
}

}  // namespace kassay
