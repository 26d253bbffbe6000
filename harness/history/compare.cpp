#include "harness/history/compare.h"

#include <algorithm>
#include <ranges>
#include <span>
#include <unordered_set>
#include "harness/results/faults.h"

namespace kassay {
namespace {

using Records = std::span<const Record>;

// A break and its fix are two flips, and no sign of flakiness.
constexpr int kUnsteadyFlips = 3;
constexpr double kCreepingRatio = 0.25;
constexpr double kCreepingGrowth = 1.5;

// How far the test of a variant got.
enum class Reach { kNowhere, kCompile, kLaunch };

Reach reach_of(Verdict verdict, bool compile_only) {
  if (verdict == Verdict::kUnsupported || verdict == Verdict::kError) {
    return Reach::kNowhere;
  }
  const bool never_launched = compile_only || verdict == Verdict::kCompiled || is_compile_failure(verdict);
  return never_launched ? Reach::kCompile : Reach::kLaunch;
}

Reach reach_of(const Record& record) { return reach_of(record.result.verdict, record.compile_only); }

bool tells_something(Verdict verdict, bool compile_only) {
  return verdict != Verdict::kUnsupported && standing_of(verdict, compile_only) != Standing::kUntold;
}

template <typename Test>
const Record* latest_where(Records records, const Test& test) {
  const auto found = std::find_if(records.rbegin(), records.rend(), test);
  return found == records.rend() ? nullptr : &*found;
}

// A night that could not tell neither fixes a finding nor makes it new again, so it is looked past.
const Record& record_to_compare(Records records, Verdict now, bool compile_only) {
  const bool launched = reach_of(now, compile_only) == Reach::kLaunch;
  const Record* telling = latest_where(records, [&](const Record& record) {
    const Verdict verdict = record.result.verdict;
    return tells_something(verdict, record.compile_only) && (!launched || verdict != Verdict::kCompiled);
  });
  return telling != nullptr && tells_something(now, compile_only) ? *telling : records.back();
}

// A record that does not tell of each output is no evidence that another one changed.
std::vector<std::string> other_signatures_before(const VariantResult& now, const Record& before) {
  if (!before.other_signatures.empty()) {
    return Json::parse(before.other_signatures).get<std::vector<std::string>>();
  }
  return before.signature == now.signature ? other_signatures(now) : std::vector<std::string>();
}

const char* name_change(const VariantResult& now, bool compile_only, const Record& before) {
  const Verdict was = before.result.verdict;
  if (was == now.verdict && before.signature == now.signature &&
      other_signatures_before(now, before) == other_signatures(now)) {
    return "same";
  }
  if (is_finding(now.verdict)) {
    return standing_of(was, before.compile_only) == Standing::kFine ? "new" : "changed";
  }
  const bool got_past_it =
      tells_something(now.verdict, compile_only) && reach_of(now.verdict, compile_only) >= reach_of(before);
  return is_finding(was) && got_past_it ? "fixed" : "changed";
}

void note_change(VariantResult& variant, const RunResults& run, Records records, const Past& past) {
  const Record& before = record_to_compare(records, variant.verdict, run.settings.compile_only);
  variant.change = name_change(variant, run.settings.compile_only, before);
  if (variant.change != "same") {
    variant.was = before.result.verdict;
    variant.was_signature = before.signature;
    if (!before.other_signatures.empty()) {
      variant.was_other_signatures = other_signatures_before(variant, before);
    }
  }
  if (!is_finding(variant.verdict)) {
    return;
  }
  const bool same_fault = is_finding(before.result.verdict) && before.signature == variant.signature &&
                          std::ranges::includes(other_signatures_before(variant, before), other_signatures(variant));
  variant.since = same_fault ? before.since : run.started;
  variant.fine_revision = before.fine_revision;
  if (!same_fault && variant.fine_revision.empty()) {
    variant.fine_revision = past.runs()[before.result.run].revision;
  }
}

void note_looser_precision(VariantResult& variant, Records records) {
  const Record* before = latest_where(records, [](const Record& record) {
    return record.result.verdict == Verdict::kPass && !record.precision_met.empty();
  });
  if (variant.verdict != Verdict::kPass || before == nullptr || variant.precision_rank <= before->precision_rank) {
    return;
  }
  variant.was_precision = before->precision_met;
  if (variant.change == "same") {
    variant.change = "changed";
    variant.was = Verdict::kPass;
  }
}

bool comes_and_goes(const VariantResult& variant, Records records) {
  if (variant.verdict != Verdict::kPass && !is_finding(variant.verdict)) {
    return false;
  }
  bool failed_next = is_finding(variant.verdict);
  std::uint64_t next_fingerprint = short_fingerprint(variant);
  int flips = 0;
  for (const auto& record : std::views::reverse(records)) {
    const bool failed = is_finding(record.result.verdict);
    if (!failed && record.result.verdict != Verdict::kPass) {
      continue;
    }
    const bool nothing_differed = next_fingerprint != 0 && record.fingerprint == next_fingerprint;
    if (failed != failed_next && (++flips >= kUnsteadyFlips || nothing_differed)) {
      return true;
    }
    failed_next = failed;
    next_fingerprint = record.fingerprint;
  }
  return false;
}

// Against the largest of the older half, so that slow growth shows and the noise of changing seeds does not.
std::optional<double> ratio_before_creep(const VariantResult& variant, Records records) {
  if (variant.verdict != Verdict::kPass || variant.error_ratio.value_or(0) < kCreepingRatio) {
    return std::nullopt;
  }
  double largest = -1;
  for (const auto& record : records.first((records.size() + 1) / 2)) {
    if (record.result.verdict == Verdict::kPass) {
      largest = std::max<double>(largest, record.result.error_ratio);
    }
  }
  return largest >= 0 && *variant.error_ratio >= kCreepingGrowth * largest ? std::optional(largest) : std::nullopt;
}

const Record* last_tested(Records records) {
  return latest_where(records, [](const Record& record) { return reach_of(record) != Reach::kNowhere; });
}

std::optional<LostVariant> loss_of(const VariantResult& variant, bool compile_only, bool has_gpu, Records records) {
  const Record* on_gpu = latest_where(records, [](const Record& record) { return record.on_gpu; });
  if (on_gpu != nullptr && !has_gpu) {
    return LostVariant{variant.id, variant.suite, on_gpu->result.verdict, "without its GPU"};
  }
  const Record* tested = last_tested(records);
  if (tested == nullptr || is_finding(variant.verdict) ||
      reach_of(variant.verdict, compile_only) >= reach_of(*tested)) {
    return std::nullopt;
  }
  // Becoming unsupported may be intended, and so is reported once.
  const bool unsupported = variant.verdict == Verdict::kUnsupported;
  if (unsupported && records.back().result.verdict == Verdict::kUnsupported) {
    return std::nullopt;
  }
  return LostVariant{variant.id, variant.suite, tested->result.verdict, unsupported ? "unsupported" : "not run"};
}

void note_missing_variants(RunResults& run, const Past& past) {
  std::unordered_set<std::string_view> present;
  for (const auto& variant : run.variants) {
    present.insert(variant.id);
  }
  for (const auto& [id, earlier] : past.variants()) {
    const Record* tested = last_tested(earlier.records);
    const bool expected = std::ranges::any_of(earlier.records, [&](const Record& record) {
      // Another seed derives other variants.
      return !record.derived && record.result.run == past.expected_run() &&
             record.result.verdict != Verdict::kUnsupported;
    });
    if (expected && tested != nullptr && !present.contains(id)) {
      run.lost.push_back({id, std::string(earlier.suite), tested->result.verdict, "missing"});
    }
  }
}

void treat_as_unseen(VariantResult& variant, const RunResults& run) {
  variant.change = is_finding(variant.verdict) ? "new" : "same";
  variant.since = is_finding(variant.verdict) ? run.started : "";
  variant.was.reset();
  variant.was_signature.clear();
  variant.was_other_signatures.clear();
  variant.was_precision.clear();
  variant.fine_revision.clear();
  variant.unsteady = false;
  variant.crept_from.reset();
  variant.past.clear();
}

}  // namespace

void compare_with_past(RunResults& run, const Past& past) {
  run.earlier = past.runs();
  run.lost.clear();
  const bool has_gpu = !gpus_of(run).empty();
  for (auto& variant : run.variants) {
    treat_as_unseen(variant, run);
    const auto earlier = past.variants().find(variant.id);
    if (earlier == past.variants().end()) {
      continue;
    }
    const Records records = earlier->second.records;
    note_change(variant, run, records, past);
    note_looser_precision(variant, records);
    variant.unsteady = comes_and_goes(variant, records);
    variant.crept_from = ratio_before_creep(variant, records);
    variant.past.resize(records.size());
    std::ranges::transform(records, variant.past.begin(), &Record::result);
    if (auto loss = loss_of(variant, run.settings.compile_only, has_gpu, records); loss && !variant.derived) {
      run.lost.push_back(std::move(*loss));
    }
  }
  if (is_whole_sweep(run)) {
    note_missing_variants(run, past);
  }
  std::ranges::sort(run.lost, {}, &LostVariant::id);
}

}  // namespace kassay
