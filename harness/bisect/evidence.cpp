#include "harness/bisect/evidence.h"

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

Evidence::Evidence(Probe probe, const ProbeRules& rules, double race_rate)
    : probe_(std::move(probe)),
      rules_(rules),
      thorough_launches_(std::max(rules.launches, launches_for_rate(race_rate))) {}

const Reading* Evidence::find(const RevisionId& revision, std::size_t variant) const {
  const auto at_revision = readings_.find(revision);
  if (at_revision == readings_.end()) {
    return nullptr;
  }
  const auto reading = at_revision->second.find(variant);
  return reading == at_revision->second.end() ? nullptr : &reading->second;
}

std::vector<RevisionId> Evidence::revisions_tried(std::size_t variant) const {
  std::vector<RevisionId> tried;
  for (const auto& [revision, by_variant] : readings_) {
    if (by_variant.contains(variant)) {
      tried.push_back(revision);
    }
  }
  return tried;
}

void Evidence::measure(const RevisionId& revision, const std::vector<std::size_t>& variants, ProbePurpose purpose) {
  Question question{revision, {}, purpose, purpose == ProbePurpose::kStep ? rules_.launches : thorough_launches_};
  for (const auto variant : variants) {
    // state() launches a racy variant as often as it needs.
    if (find(revision, variant) == nullptr && (purpose != ProbePurpose::kStep || !is_racy(variant))) {
      question.variants.push_back(variant);
    }
  }
  ask(question);
}

State Evidence::state(const RevisionId& revision, std::size_t variant, int steps_left) {
  if (find(revision, variant) == nullptr) {
    follow(variant);
    Question question{revision, {}, ProbePurpose::kStep, rules_.launches, steps_left};
    std::ranges::copy_if(followed_, std::back_inserter(question.variants),
                         [&](std::size_t other) { return !is_racy(other) && find(revision, other) == nullptr; });
    ask(question);
  }
  while (!stopped_ && launches_owed(revision, variant) > 0) {
    follow(variant);
    settle_races(revision, steps_left);
  }
  const Reading* reading = find(revision, variant);
  if (reading == nullptr || !reading->testable || launches_owed(revision, variant) > 0) {
    return std::nullopt;
  }
  return state_of(reading->result, variant);
}

bool Evidence::confirm(const RevisionId& revision, const std::set<std::size_t>& variants) {
  Question question{revision, {}, ProbePurpose::kConfirm, thorough_launches_};
  std::ranges::copy_if(variants, std::back_inserter(question.variants),
                       [&](std::size_t variant) { return !find(revision, variant)->confirmation_asked; });
  ask(question);
  return !question.variants.empty() && !stopped_;
}

double Evidence::confidence(const RevisionId& revision, std::size_t variant) const {
  return 1 - chance_of_missing(races_.at(variant).record, find(revision, variant)->clean_launches);
}

void Evidence::ask(const Question& question) {
  if (stopped_ || question.variants.empty()) {
    return;
  }
  auto results = probe_(question);
  stopped_ = !results;
  for (std::size_t i = 0; results && i < question.variants.size(); ++i) {
    record(question, question.variants[i], std::move(results->at(i)));
  }
}

void Evidence::record(const Question& question, std::size_t variant, VariantResult result) {
  const auto [position, is_first] = readings_[question.revision].try_emplace(variant);
  Reading& reading = position->second;
  reading.confirmation_asked |= question.purpose == ProbePurpose::kConfirm;
  if (standing_of(result.verdict, rules_.compile_only) == Standing::kUntold) {
    // A confirmation that could not be made leaves the first answer standing, unconfirmed.
    if (question.purpose != ProbePurpose::kConfirm) {
      reading.result = std::move(result);
      reading.testable = false;
      if (!is_first) {
        ++upsets_;
      }
    }
    return;
  }
  const bool differs = reading.testable && state_of(reading.result, variant) != state_of(result, variant);
  const bool as_a_race = passes_or_miscomputes(reading.result.verdict) && passes_or_miscomputes(result.verdict);
  if (differs) {
    ++upsets_;
  }
  if (differs && !as_a_race) {
    reading.result.detail =
        fmt::format("it gave {}, then {}", state_of(reading.result, variant), state_of(result, variant));
    reading.testable = false;
    reading.unsteady = true;
    return;
  }
  const bool fault_stands = differs && result.verdict == Verdict::kPass;
  if (fault_stands && reading.result.verdict == Verdict::kFlaky) {
    note_race(variant, {question.launches, 0});
  } else if (fault_stands) {
    note_race(variant, record_of(reading.result, question.launches));
  } else if (differs || result.verdict == Verdict::kFlaky) {
    note_race(variant, record_of(result, reading.clean_launches));
  }
  if (!fault_stands) {
    reading.result = std::move(result);
  }
  if (differs) {
    reading.result.verdict = Verdict::kFlaky;
  }
  reading.testable = true;
  reading.confirmed |= question.purpose == ProbePurpose::kConfirm;
  if (question.purpose != ProbePurpose::kStep) {
    reading.launched = true;
    // The race may show on only one kind of input, so the launches on the other kinds do not count.
    if (reading.result.verdict == Verdict::kPass) {
      reading.clean_launches += question.launches;
    }
  }
}

void Evidence::note_race(std::size_t variant, const RaceRecord& seen) {
  if (!is_racy(variant)) {
    ++upsets_;
  }
  Race& race = races_[variant];
  race.record.launches += seen.launches;
  race.record.failures += seen.failures;
  race.launches_needed = std::max(thorough_launches_, launches_for_risk(race.record, kRiskOfOnePass));
}

int Evidence::launches_owed(const RevisionId& revision, std::size_t variant) const {
  if (!is_racy(variant)) {
    return 0;
  }
  const int needed = races_.at(variant).launches_needed;
  const Reading* reading = find(revision, variant);
  if (reading == nullptr) {
    return needed;
  }
  if (!reading->testable || !passes_or_miscomputes(reading->result.verdict)) {
    return 0;
  }
  if (reading->result.verdict == Verdict::kPass) {
    return static_cast<int>(std::max<std::int64_t>(needed - reading->clean_launches, 0));
  }
  return reading->launched ? 0 : needed;
}

void Evidence::settle_races(const RevisionId& revision, int steps_left) {
  Question question{revision, {}, ProbePurpose::kRace, thorough_launches_, steps_left};
  for (const auto variant : followed_) {
    if (const int owed = launches_owed(revision, variant); owed > 0) {
      question.variants.push_back(variant);
      question.launches = std::max(question.launches, owed);
    }
  }
  ask(question);
}

std::string Evidence::state_of(const VariantResult& result, std::size_t variant) const {
  // What a race spoils differs from launch to launch, and so may its signature.
  if (is_miscomputation(result.verdict) && is_racy(variant)) {
    return "flaky";
  }
  const auto verdict = name_of(is_miscomputation(result.verdict) ? Verdict::kWrong : result.verdict);
  return result.signature.empty() ? std::string(verdict) : fmt::format("{} ({})", verdict, all_signatures(result));
}

}  // namespace kassay
