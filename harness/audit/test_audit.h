#pragma once

#include <set>

#include "harness/audit/trial.h"

namespace kassay {

// In the order in which reports list them. docs/audit.md says what each means.
enum class AuditVerdict {
  kBlindToZeros,
  kFinding,
  kBlindToTwoPercent,
  kPartlyBlind,
  kNotJudged,
  kUnfinished,
  kSound,
  kNothingToJudge,
  kSkipped,
};

const char* name_of(AuditVerdict verdict);

struct KernelSight {
  LaunchedKernel kernel;
  std::vector<std::string> blind_to;  // When this kernel alone is altered.
};

// All that an audit knows of one test.
struct TestAudit {
  std::string id;
  AuditVerdict standing = AuditVerdict::kUnfinished;  // Its verdict if it is blind to nothing and hides nothing.
  std::string reason;                                 // For that standing.
  std::vector<std::string> blind_to;
  std::vector<AuditFinding> findings;
  std::vector<KernelSight> kernels;
  std::vector<std::string> notes;

  std::map<std::string, std::vector<std::string>> configs;  // By kernel, all that a search would have tried.
  std::set<std::string> configs_tried;
  std::set<std::string> configs_passed_over;
  int rounds_left = 0;  // Of configs.

  [[nodiscard]] AuditVerdict verdict() const;
  // Whether something that was asked for could not be told, whatever else was.
  [[nodiscard]] bool is_incomplete() const;
  // One finding of a kind for each buffer, however many configs show it.
  void add(const AuditFinding& finding);
};

struct Audit {
  std::vector<std::string> pytest_arguments;
  std::vector<TestAudit> tests;
  double seconds = 0;
  std::string stopped;  // Why it ended early, if it did.
};

}  // namespace kassay
