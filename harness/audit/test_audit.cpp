#include "harness/audit/test_audit.h"

#include <algorithm>
#include <array>

namespace kassay {

const char* name_of(AuditVerdict verdict) {
  constexpr std::array kNames{"blind-to-zeros", "finding", "blind-to-2%",      "partly-blind", "not-judged",
                              "unfinished",     "sound",   "nothing-to-judge", "skipped"};
  return kNames.at(static_cast<std::size_t>(verdict));
}

AuditVerdict TestAudit::verdict() const {
  if (std::ranges::count(blind_to, kZeros) > 0) {
    return AuditVerdict::kBlindToZeros;
  }
  if (!findings.empty()) {
    return AuditVerdict::kFinding;
  }
  if (!blind_to.empty()) {
    return AuditVerdict::kBlindToTwoPercent;
  }
  if (std::ranges::any_of(kernels, [](const KernelSight& one) { return !one.blind_to.empty(); })) {
    return AuditVerdict::kPartlyBlind;
  }
  return rounds_left > 0 ? AuditVerdict::kUnfinished : standing;
}

bool TestAudit::is_incomplete() const {
  return rounds_left > 0 || standing == AuditVerdict::kNotJudged || standing == AuditVerdict::kUnfinished;
}

void TestAudit::add(const AuditFinding& finding) {
  const auto is_same = [&](const AuditFinding& known) {
    return known.kind == finding.kind && known.kernel == finding.kernel && known.argument == finding.argument &&
           (finding.kind != "config" || known.config == finding.config);
  };
  if (std::ranges::none_of(findings, is_same)) {
    findings.push_back(finding);
  }
}

}  // namespace kassay
