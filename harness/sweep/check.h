#pragma once

#include "harness/inputs/test_data.h"
#include "harness/results/results.h"

namespace kassay {

// Whether a launch left nothing but right outputs in `after`, its image.
bool is_right(const Invocation& invocation, const TestData& data, const TestCase& test_case, const std::byte* after);

struct Fault {
  std::string arg;
  std::string what;  // With the arg, the signature.
  std::string detail;
  std::optional<ErrorMap> map;
  bool strayed = false;  // It wrote where it should not have.
};

// What is wrong with each arg, a stray write first. Outputs in `known` are passed over.
std::vector<Fault> describe_faults(const Invocation& invocation, const TestData& data, const TestCase& test_case,
                                   const std::byte* after, const std::set<std::string>& known);

struct FailedLaunch {
  const TestCase* test_case;
  Array<std::byte> after;
};

// The first declaration, such as "multiply: tf32", under which all of these would have been right.
std::optional<std::string> precision_that_passes(const Invocation& invocation, TestData& data,
                                                 const std::vector<FailedLaunch>& launches);

}  // namespace kassay
