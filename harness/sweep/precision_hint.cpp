#include "harness/sweep/precision_hint.h"

#include <fmt/format.h>

#include "harness/sweep/check.h"

namespace kassay {
namespace {

using ExpectedOf = std::function<const Expectations&(const TestCase&)>;

// The largest over the outputs. Nothing if the verdict would be `inconclusive`.
std::optional<double> smallest_error_under(const TestData& data, const std::vector<const TestCase*>& cases,
                                           const ExpectedOf& expected_of) {
  double largest = 0;
  for (const auto& output : data.sensitivities()) {
    std::vector<const Expectation*> kinds;
    kinds.reserve(cases.size());
    for (const TestCase* test_case : cases) {
      kinds.push_back(&expected_of(*test_case).at(output.first));
    }
    const Sensitivity sensitivity = measure_sensitivity(kinds);
    if (!sensitivity.blind_spot.empty()) {
      return std::nullopt;
    }
    largest = std::max(largest, sensitivity.smallest_error());
  }
  return largest;
}

// A function needs a whole ensemble for each declaration on each kind of input, so it gets only the first kind that
// failed, and `normal`.
std::vector<const TestCase*> cases_to_try(const Invocation& invocation, const TestData& data,
                                          const std::vector<FailedLaunch>& launches) {
  const TestCase* first = launches.front().test_case;
  std::vector<const TestCase*> cases;
  for (const auto& test_case : data.cases()) {
    if (!invocation.suite->reference_function || &test_case == first || test_case.kind == InputKind::kNormal) {
      cases.push_back(&test_case);
    }
  }
  for (const FailedLaunch& launch : launches) {
    if (launch.test_case->draw > 0 && (!invocation.suite->reference_function || launch.test_case == first)) {
      cases.push_back(launch.test_case);
    }
  }
  return cases;
}

// Some declarations leave an expression with no gains, which would hide a bias and not explain it.
bool drops_gains(const Expectations& before, const Expectations& after) {
  return std::ranges::any_of(
      before, [&](const auto& output) { return output.second.gains() && !after.at(output.first).gains(); });
}

// Where a narrower format overflows, anything passes, and that explains nothing.
bool checks_fewer(const Expectations& before, const Expectations& after) {
  return std::ranges::any_of(before, [&](const auto& output) {
    for (std::int64_t i = 0; i < output.second.size(); ++i) {
      if (output.second.is_checked(i) && !after.at(output.first).is_checked(i)) {
        return true;
      }
    }
    return false;
  });
}

}  // namespace

std::string precision_hint(const Invocation& invocation, TestData& data, const std::vector<FailedLaunch>& launches) {
  const auto cases = cases_to_try(invocation, data, launches);
  const bool is_expression = !invocation.suite->reference_function;
  for (const auto& wider : wider_precisions(invocation)) {
    // An expression's gains are most of its work, so they are left for a launch that they could still reject.
    const ExpectedOf expected_of = [&](const TestCase& test_case) -> const Expectations& {
      return data.expected_under(test_case, wider.first, wider.second, is_expression);
    };
    const auto passes = [&](const FailedLaunch& launch) {
      if (std::ranges::count(cases, launch.test_case) == 0) {
        return true;
      }
      if (!accepts_outputs(invocation, expected_of(*launch.test_case), launch.after.data())) {
        return false;
      }
      if (!is_expression || launch.test_case->kind != InputKind::kNormal) {
        return true;
      }
      const Expectations& with_gains = data.expected_under(*launch.test_case, wider.first, wider.second);
      return accepts_outputs(invocation, with_gains, launch.after.data()) &&
             !(launches.size() == 1 && drops_gains(launch.test_case->expected, with_gains));
    };
    const auto is_explained = [&](const FailedLaunch& launch) {
      return std::ranges::count(cases, launch.test_case) > 0 &&
             !checks_fewer(launch.test_case->expected, expected_of(*launch.test_case));
    };
    if (!std::ranges::all_of(launches, passes) || std::ranges::none_of(launches, is_explained)) {
      continue;
    }
    const auto then = smallest_error_under(data, cases, expected_of);
    if (!then || *then > 1) {
      continue;
    }
    std::string hint = fmt::format("it would pass with `precision: {{{}}}`", wider.first);
    if (cases.size() < data.cases().size()) {
      hint.insert(0, "on these inputs ");
    }
    const auto now = smallest_error_under(
        data, cases, [](const TestCase& test_case) -> const Expectations& { return test_case.expected; });
    if (now && *then > 1.05 * *now) {
      hint += fmt::format(", which raises the smallest error seen from {:.2g}% to {:.3g}%", 100 * *now, 100 * *then);
    }
    return hint;
  }
  return "";
}

}  // namespace kassay
