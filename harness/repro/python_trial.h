#pragma once

#include <string>

#include "harness/repro/python_launch.h"

namespace kassay {

// The body of a Python program's run_trial(): it makes the args, calls the kernel, and compares.
Listing python_trial(const Plan& plan, const PythonLaunch& launch, const std::set<std::string>& taken);

// The functions that such bodies call.
std::string python_helpers(const std::string& trial, const Plan& fault, const Plan& control);

}  // namespace kassay
