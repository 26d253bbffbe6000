#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "harness/results/results.h"

namespace kassay {

// One signature of a finding. A variant has several when more than one output is wrong. Points into the variant.
struct VariantFault {
  Verdict verdict = Verdict::kWrong;
  std::string_view signature;
  std::string_view detail;
  std::string_view known;  // The link of the known issue that accepts it.
};

// The variant's own signature first. Empty unless it is a finding.
std::vector<VariantFault> faults_of(const VariantResult& variant);
std::optional<VariantFault> find_fault(const VariantResult& variant, std::string_view signature);
// All but its own, sorted.
std::vector<std::string> other_signatures(const VariantResult& variant);
// "y: wrong values; z: not written".
std::string all_signatures(const VariantResult& variant);
// The variant's `change`, but "same" for a fault that it already had, when only another output changed.
std::string_view change_of(const VariantResult& variant, std::string_view signature);

}  // namespace kassay
