#pragma once

#include "harness/inputs/test_data.h"
#include "harness/results/results.h"

namespace kassay {

struct LaunchCheck {
  bool right = true;  // It left nothing but right outputs, and those in doubt.
  // Why an output that failed its checks is not called wrong; empty if there is none.
  std::string doubt;
};

// `after` is the image that a launch left.
LaunchCheck check_launch(const Invocation& invocation, TestData& data, const TestCase& test_case,
                         const std::byte* after);

bool accepts_outputs(const Invocation& invocation, const Expectations& expected, const std::byte* after);

// The tightest of the test case's models that a right launch meets. Null if it has none.
const RoundingModel* tightest_model_met(const Invocation& invocation, const TestCase& test_case,
                                        const std::byte* after);

struct Fault {
  std::string arg;
  std::string what;  // With the arg, the signature.
  std::string detail;
  std::optional<ErrorMap> map;
  bool strayed = false;  // It wrote where it should not have.
};

// What is wrong with each arg, a stray write first. Outputs in `known` are passed over.
std::vector<Fault> describe_faults(const Invocation& invocation, TestData& data, const TestCase& test_case,
                                   const std::byte* after, const std::set<std::string>& known);

}  // namespace kassay
