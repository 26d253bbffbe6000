#include "harness/bisect/measurements.h"

#include <fmt/format.h>

#include <algorithm>
#include "harness/results/faults.h"

namespace kassay {
namespace {

bool passes_or_miscomputes(Verdict verdict) { return verdict == Verdict::kPass || is_miscomputation(verdict); }

RaceRecord record_of(const VariantResult& fault, std::int64_t other_clean_launches) {
  const int failures = std::max(fault.failed_launches, 1);
  return {std::max(fault.launches, failures) + other_clean_launches, failures};
}

}  // namespace

Measurements::Measurements(RevisionTester tester, const MeasuringRules& rules, double race_rate)
    : tester_(std::move(tester)),
      rules_(rules),
      thorough_launches_(std::max(rules.launches, launches_for_rate(race_rate))) {}

const Measurement* Measurements::find(const RevisionId& revision, std::size_t variant) const {
  const auto at_revision = table_.find(revision);
  if (at_revision == table_.end()) {
    return nullptr;
  }
  const auto measurement = at_revision->second.find(variant);
  return measurement == at_revision->second.end() ? nullptr : &measurement->second;
}

std::vector<RevisionId> Measurements::revisions_tried(std::size_t variant) const {
  std::vector<RevisionId> tried;
  for (const auto& [revision, by_variant] : table_) {
    if (by_variant.contains(variant)) {
      tried.push_back(revision);
    }
  }
  return tried;
}

void Measurements::measure(const RevisionId& revision, const std::vector<std::size_t>& variants, QueryPurpose purpose) {
  RevisionQuery query{revision, {}, purpose, purpose == QueryPurpose::kStep ? rules_.launches : thorough_launches_};
  for (const auto variant : variants) {
    // state() launches a racy variant as often as it needs.
    if (find(revision, variant) == nullptr && (purpose != QueryPurpose::kStep || !is_racy(variant))) {
      query.variants.push_back(variant);
    }
  }
  ask(query);
}

VariantState Measurements::state(const RevisionId& revision, std::size_t variant, int steps_left) {
  if (find(revision, variant) == nullptr) {
    follow(variant);
    RevisionQuery query{revision, {}, QueryPurpose::kStep, rules_.launches, steps_left};
    std::ranges::copy_if(followed_, std::back_inserter(query.variants),
                         [&](std::size_t other) { return !is_racy(other) && find(revision, other) == nullptr; });
    ask(query);
  }
  while (!stopped_ && launches_owed(revision, variant) > 0) {
    follow(variant);
    settle_races(revision, steps_left);
  }
  const Measurement* measurement = find(revision, variant);
  if (measurement == nullptr || !measurement->testable || launches_owed(revision, variant) > 0) {
    return std::nullopt;
  }
  return state_of(measurement->result, variant);
}

bool Measurements::confirm(const RevisionId& revision, const std::set<std::size_t>& variants) {
  RevisionQuery query{revision, {}, QueryPurpose::kConfirm, thorough_launches_};
  std::ranges::copy_if(variants, std::back_inserter(query.variants),
                       [&](std::size_t variant) { return !find(revision, variant)->confirmation_asked; });
  ask(query);
  return !query.variants.empty() && !stopped_;
}

double Measurements::confidence(const RevisionId& revision, std::size_t variant) const {
  return 1 - chance_of_missing(races_.at(variant).record, find(revision, variant)->clean_launches);
}

void Measurements::ask(const RevisionQuery& query) {
  if (stopped_ || query.variants.empty()) {
    return;
  }
  auto results = tester_(query);
  stopped_ = !results;
  for (std::size_t i = 0; results && i < query.variants.size(); ++i) {
    record(query, query.variants[i], std::move(results->at(i)));
  }
}

void Measurements::record(const RevisionQuery& query, std::size_t variant, VariantResult result) {
  const auto [position, is_first] = table_[query.revision].try_emplace(variant);
  Measurement& measurement = position->second;
  measurement.confirmation_asked |= query.purpose == QueryPurpose::kConfirm;
  if (standing_of(result.verdict, rules_.compile_only) == Standing::kUntold) {
    // A confirmation that could not be made leaves the first answer standing, unconfirmed.
    if (query.purpose != QueryPurpose::kConfirm) {
      measurement.result = std::move(result);
      measurement.testable = false;
      if (!is_first) {
        ++reversals_;
      }
    }
    return;
  }
  const bool differs = measurement.testable && state_of(measurement.result, variant) != state_of(result, variant);
  const bool as_a_race = passes_or_miscomputes(measurement.result.verdict) && passes_or_miscomputes(result.verdict);
  if (differs) {
    ++reversals_;
  }
  if (differs && !as_a_race) {
    measurement.result.detail =
        fmt::format("it gave {}, then {}", state_of(measurement.result, variant), state_of(result, variant));
    measurement.testable = false;
    measurement.unsteady = true;
    return;
  }
  const bool fault_stands = differs && result.verdict == Verdict::kPass;
  if (fault_stands && measurement.result.verdict == Verdict::kFlaky) {
    note_race(variant, {query.launches, 0});
  } else if (fault_stands) {
    note_race(variant, record_of(measurement.result, query.launches));
  } else if (differs || result.verdict == Verdict::kFlaky) {
    note_race(variant, record_of(result, measurement.clean_launches));
  }
  if (!fault_stands) {
    measurement.result = std::move(result);
  }
  if (differs) {
    measurement.result.verdict = Verdict::kFlaky;
  }
  measurement.testable = true;
  measurement.confirmed |= query.purpose == QueryPurpose::kConfirm;
  if (query.purpose != QueryPurpose::kStep) {
    measurement.launched = true;
    // The race may show on only one kind of input, so the launches on the other kinds do not count.
    if (measurement.result.verdict == Verdict::kPass) {
      measurement.clean_launches += query.launches;
    }
  }
}

void Measurements::note_race(std::size_t variant, const RaceRecord& seen) {
  if (!is_racy(variant)) {
    ++reversals_;
  }
  Race& race = races_[variant];
  race.record.launches += seen.launches;
  race.record.failures += seen.failures;
  race.launches_needed = std::max(thorough_launches_, launches_for_risk(race.record, kRiskOfOnePass));
}

int Measurements::launches_owed(const RevisionId& revision, std::size_t variant) const {
  if (!is_racy(variant)) {
    return 0;
  }
  const int needed = races_.at(variant).launches_needed;
  const Measurement* measurement = find(revision, variant);
  if (measurement == nullptr) {
    return needed;
  }
  if (!measurement->testable || !passes_or_miscomputes(measurement->result.verdict)) {
    return 0;
  }
  if (measurement->result.verdict == Verdict::kPass) {
    return static_cast<int>(std::max<std::int64_t>(needed - measurement->clean_launches, 0));
  }
  return measurement->launched ? 0 : needed;
}

void Measurements::settle_races(const RevisionId& revision, int steps_left) {
  RevisionQuery query{revision, {}, QueryPurpose::kRace, thorough_launches_, steps_left};
  for (const auto variant : followed_) {
    if (const int owed = launches_owed(revision, variant); owed > 0) {
      query.variants.push_back(variant);
      query.launches = std::max(query.launches, owed);
    }
  }
  ask(query);
}

std::string Measurements::state_of(const VariantResult& result, std::size_t variant) const {
  // What a race spoils differs from launch to launch, and so may its signature.
  if (is_miscomputation(result.verdict) && is_racy(variant)) {
    return "flaky";
  }
  if (result.verdict == Verdict::kCompiled && !result.fingerprint.empty()) {
    return fmt::format("compiled (code {})", result.fingerprint.substr(0, 12));
  }
  const auto verdict = name_of(is_miscomputation(result.verdict) ? Verdict::kWrong : result.verdict);
  return result.signature.empty() ? std::string(verdict) : fmt::format("{} ({})", verdict, all_signatures(result));
}

}  // namespace kassay
