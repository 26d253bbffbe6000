#pragma once

#include "harness/execution/problem.h"
#include "harness/results/results.h"

namespace kassay {

// Whether a launch left nothing but right outputs in `after`, its image.
bool is_right(const Invocation& invocation, const Problem& problem, const PreparedTrial& trial, const std::byte* after);

struct Fault {
  std::string arg;
  std::string what;  // With the arg, the signature.
  std::string detail;
  std::optional<ErrorMap> map;
  bool strayed = false;  // It wrote where it should not have.
};

// For an image that is not right.
Fault describe_fault(const Invocation& invocation, const Problem& problem, const PreparedTrial& trial,
                     const std::byte* after);

struct FailedLaunch {
  const PreparedTrial* trial;
  Array<std::byte> after;
};

// The first declaration, such as "multiply: tf32", under which all of these would have been right.
std::optional<std::string> precision_that_passes(const Invocation& invocation, Problem& problem,
                                                 const std::vector<FailedLaunch>& launches);

}  // namespace kassay
