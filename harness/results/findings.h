#pragma once

#include <string>
#include <vector>

#include "harness/results/faults.h"
#include "harness/results/results.h"

namespace kassay {

// Variants of one suite with one verdict and signature. Points into the run that it came from.
struct FindingGroup {
  std::string suite;
  Verdict verdict = Verdict::kError;
  std::string signature;  // For verdicts that have none, the first line of the detail.
  std::vector<const VariantResult*> variants;
  std::string condition;  // "wrong when threads = 256 and tile_n = 16; passes elsewhere"
  std::string rerun;      // The command that runs the first of them again.
  // Only from group_causes(): the other suites and signatures that its variants have.
  std::vector<std::string> other_suites;
  std::vector<std::string> other_signatures;

  [[nodiscard]] std::string suites() const;    // "gemm, attention"
  [[nodiscard]] std::string readable() const;  // Its signature, for a heading.
};

// By each variant's own signature.
std::vector<FindingGroup> group_findings(const RunResults& run);
// By every signature, so that a variant with two wrong outputs is in two groups.
std::vector<FindingGroup> group_faults(const RunResults& run);
// As group_faults(), with the groups that have one cause_key() joined.
std::vector<FindingGroup> group_causes(const RunResults& run);
// What a member of the group with this signature has to say of it.
VariantFault fault_in_group(const VariantResult& variant, std::string_view signature);
// The same as group_findings(), for variants whose standing is "could not tell".
std::vector<FindingGroup> group_untold(const RunResults& run);

// What to tell of the findings on derived variants among these, which show one fault. It is about the first one's
// suite.
struct DerivedAdvice {
  std::string cause;  // Empty if none is derived, or a listed variant fails alike.
  std::string where;  // The whole line for the suite, with the conditions that it has already.
};

DerivedAdvice advice_on_derived(const RunResults& run, const std::vector<const VariantResult*>& variants);

// `threads == 256 and dtype == "f16"`, for --only.
std::string selector_for(const Json& params);
// The options that give a command these settings, where they are not the defaults.
std::vector<std::string> settings_arguments(const RunSettings& settings);
std::string rerun_command(const RunResults& run, const VariantResult& variant);

}  // namespace kassay
