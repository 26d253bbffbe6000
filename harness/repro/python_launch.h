#pragma once

#include <set>
#include <string>

#include "harness/repro/listing.h"
#include "harness/repro/plan.h"

namespace kassay {

// How a program compiles and calls one variant of a DSL's kernel, as that DSL's adapter does.
struct PythonLaunch {
  std::string device;  // Of its tensors.
  Listing once;        // At the top of the module.
  Listing before;      // In the trial, once the args are made.
  std::string call;    // An expression; empty if there is nothing left to do.
};

struct LaunchContext {
  std::string definitions;      // The kernel's code.
  std::string arch;             // To compile for, where there may be no GPU.
  std::set<std::string> taken;  // As for variable_name.
};

PythonLaunch python_launch(const Plan& plan, const LaunchContext& context);

// The name that a program takes from the user's code: the wrapper's, or the first in `entry`.
std::string python_entry_name(const Invocation& invocation);

}  // namespace kassay
