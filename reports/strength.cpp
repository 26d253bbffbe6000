#include "reports/strength.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "harness/results/not_tried.h"

namespace kassay {
namespace {

void take_in_pass(const VariantResult& variant, SuiteStrength& strength) {
  for (const auto& [name, output] : variant.outputs) {
    if (output.smallest_error) {
      double& weakest = strength.smallest_errors[name];
      weakest = std::max(weakest, *output.smallest_error);
    }
  }
  const bool is_looser = strength.precision_met.empty() || variant.precision_rank > strength.precision_rank;
  if (!variant.precision_met.empty() && is_looser) {
    strength.precision_met = variant.precision_met;
    strength.precision_rank = variant.precision_rank;
  }
}

}  // namespace

double SuiteStrength::weakest() const {
  double largest = 0;
  for (const auto& [output, smallest_error] : smallest_errors) {
    largest = std::max(largest, smallest_error);
  }
  return largest;
}

std::vector<SuiteStrength> strengths_of(const RunResults& run) {
  std::map<std::string_view, SuiteStrength> by_suite;
  for (const auto& variant : run.variants) {
    if (variant.verdict == Verdict::kPass) {
      take_in_pass(variant, by_suite[variant.suite]);
    }
  }
  std::vector<SuiteStrength> strengths;
  for (auto& [suite, strength] : by_suite) {
    if (!strength.smallest_errors.empty() || !strength.precision_met.empty()) {
      strength.suite = suite;
      strengths.push_back(std::move(strength));
    }
  }
  std::ranges::stable_sort(strengths, std::greater(), &SuiteStrength::weakest);
  return strengths;
}

std::vector<std::pair<std::string, std::string>> not_tried_in(const RunResults& run) {
  std::set<std::string_view> with_a_pass;
  for (const auto& variant : run.variants) {
    if (variant.verdict == Verdict::kPass) {
      with_a_pass.insert(variant.suite);
    }
  }
  std::vector<std::pair<std::string, std::string>> lines;
  for (const auto& suite : run.suites) {
    if (std::string line = describe_not_tried(suite.coverage); !line.empty() && with_a_pass.contains(suite.name)) {
      lines.emplace_back(suite.name, std::move(line));
    }
  }
  return lines;
}

std::string smallest_error_text(double smallest_error) {
  return smallest_error == 0 ? "0 (exact)" : fmt::format("{:.2g}", smallest_error);
}

std::string describe_smallest_errors(const SuiteStrength& strength) {
  std::vector<std::string> parts;
  parts.reserve(strength.smallest_errors.size());
  for (const auto& [output, smallest_error] : strength.smallest_errors) {
    parts.push_back(output + " " + smallest_error_text(smallest_error));
  }
  return fmt::format("{}", fmt::join(parts, ", "));
}

}  // namespace kassay
