#include "harness/results/faults.h"

#include <algorithm>

namespace kassay {
namespace {

std::string_view link_accepting(const VariantResult& variant, const std::string& signature) {
  const auto found = variant.known_signatures.find(signature);
  return found == variant.known_signatures.end() ? variant.known : found->second;
}

}  // namespace

std::vector<VariantFault> faults_of(const VariantResult& variant) {
  if (!is_finding(variant.verdict)) {
    return {};
  }
  std::vector<VariantFault> faults{
      {variant.verdict, variant.signature, variant.detail, link_accepting(variant, variant.signature)}};
  // An output may have been wrong before a later launch crashed.
  const Verdict verdict = is_miscomputation(variant.verdict) ? variant.verdict : Verdict::kWrong;
  for (const auto& [name, output] : variant.outputs) {
    if (output.wrong && std::ranges::count(faults, output.signature, &VariantFault::signature) == 0) {
      faults.push_back({verdict, output.signature, output.detail, link_accepting(variant, output.signature)});
    }
  }
  return faults;
}

std::optional<VariantFault> find_fault(const VariantResult& variant, std::string_view signature) {
  for (const auto& fault : faults_of(variant)) {
    if (fault.signature == signature) {
      return fault;
    }
  }
  return std::nullopt;
}

std::vector<std::string> other_signatures(const VariantResult& variant) {
  std::vector<std::string> signatures;
  for (const auto& fault : faults_of(variant)) {
    if (fault.signature != variant.signature) {
      signatures.emplace_back(fault.signature);
    }
  }
  std::ranges::sort(signatures);
  return signatures;
}

std::string all_signatures(const VariantResult& variant) {
  std::string text = variant.signature;
  for (const auto& signature : other_signatures(variant)) {
    text += "; " + signature;
  }
  return text;
}

std::string_view change_of(const VariantResult& variant, std::string_view signature) {
  const bool had_it =
      signature == variant.was_signature || std::ranges::count(variant.was_other_signatures, signature) > 0;
  if (variant.was == variant.verdict && had_it) {
    return "same";
  }
  return variant.change;
}

}  // namespace kassay
