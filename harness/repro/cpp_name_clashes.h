#pragma once

#include <string>

#include "harness/suite/invocation.h"

namespace kassay {

// A kernel's text, with what it takes for `driver` to follow it in one file: its own main() and macros out of the
// way, and its entry within reach.
std::string without_name_clashes(const std::string& text, const KernelRequest& kernel, const std::string& driver);

}  // namespace kassay
