#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "harness/audit/judge.h"

namespace kassay {
namespace {

void note_observation(const Observation& observed, const std::vector<std::string>& configs, RoundResult& result) {
  for (const std::string& name : configs) {
    if (std::ranges::count(observed.passed_over, name) > 0) {
      result.passed_over.push_back(name);
    } else if (std::ranges::count(observed.used, name) > 0) {
      result.tried.push_back(name);
    }
  }
  result.findings.insert(result.findings.end(), observed.overflows.begin(), observed.overflows.end());
  result.findings.insert(result.findings.end(), observed.unwritten.begin(), observed.unwritten.end());
}

// Accuses the configs only if the test fails with them, passes without them, and fails with them again.
bool fails_with(Trial trial, const std::vector<std::string>& configs, const RunTrial& run, RoundResult& result) {
  Trial control = trial;
  control.control = fmt::to_string(fmt::join(configs, " + "));
  trial.configs = configs;
  const Observation observed = run(trial);
  if (observed.passed()) {
    note_observation(observed, configs, result);
    return false;
  }
  trial.again = true;
  if (!observed.went_wrong() || !run(control).passed() || !run(trial).went_wrong()) {
    result.doubt =
        fmt::format("It did not pass with {}, but that config may not be why: {}", control.control, observed.message);
    return false;
  }
  const std::string kernel = configs.size() == 1 ? configs[0].substr(0, configs[0].find(':')) : "";
  result.findings.push_back({"config", kernel, "", control.control, observed.message});
  result.tried.insert(result.tried.end(), configs.begin(), configs.end());
  return true;
}

}  // namespace

std::vector<std::vector<std::string>> config_rounds(const TestAudit& audit, std::size_t most_rounds) {
  std::vector<std::vector<std::string>> rounds;
  for (const auto& [kernel, names] : audit.configs) {
    std::size_t round = 0;
    for (const std::string& name : names) {
      if (round < most_rounds && !audit.configs_tried.contains(name) && !audit.configs_passed_over.contains(name)) {
        rounds.resize(std::max(rounds.size(), round + 1));
        rounds[round++].push_back(name);
      }
    }
  }
  return rounds;
}

RoundResult try_configs(const Trial& usual, const std::vector<std::string>& round, const RunTrial& run) {
  RoundResult result;
  Trial together = usual;
  together.configs = round;
  bool explained = false;
  if (round.size() > 1 && !run(together).passed()) {
    for (const std::string& name : round) {
      explained = fails_with(usual, {name}, run, result) || explained;
    }
  }
  if (!explained) {
    fails_with(usual, round, run, result);
  }
  return result;
}

void add_round(TestAudit& audit, const RoundResult& result) {
  std::ranges::for_each(result.findings, [&](const AuditFinding& finding) { audit.add(finding); });
  audit.configs_tried.insert(result.tried.begin(), result.tried.end());
  audit.configs_passed_over.insert(result.passed_over.begin(), result.passed_over.end());
  if (!result.doubt.empty()) {
    audit.standing = AuditVerdict::kNotJudged;
    audit.reason = result.doubt;
  }
  --audit.rounds_left;
}

}  // namespace kassay
