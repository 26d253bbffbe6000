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
};

// By each variant's own signature.
std::vector<FindingGroup> group_findings(const RunResults& run);
// By every signature, so that a variant with two wrong outputs is in two groups.
std::vector<FindingGroup> group_faults(const RunResults& run);
// What a member of the group with this signature has to say of it.
VariantFault fault_in_group(const VariantResult& variant, std::string_view signature);
// The same as group_findings(), for variants whose standing is "could not tell".
std::vector<FindingGroup> group_untold(const RunResults& run);

// What to tell of the findings on derived variants among these, which are of one suite and share a signature.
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
