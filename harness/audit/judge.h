#pragma once

#include <optional>

#include "harness/audit/test_audit.h"

namespace kassay {

// These reach the test only through `run`, and ask the same again when given the same observations.

// Everything but the other configs. Returns the trial that they are to vary, if the test passes it reliably.
std::optional<Trial> judge_test(TestAudit& audit, const RunTrial& run);

// The configs that are still to be tried. Each round has at most one of each kernel, and they run together.
std::vector<std::vector<std::string>> config_rounds(const TestAudit& audit, std::size_t most_rounds);

struct RoundResult {
  std::vector<AuditFinding> findings;
  std::vector<std::string> tried;
  std::vector<std::string> passed_over;
  std::string doubt;  // Why some config could not be judged.
};

RoundResult try_configs(const Trial& usual, const std::vector<std::string>& round, const RunTrial& run);
void add_round(TestAudit& audit, const RoundResult& result);

}  // namespace kassay
