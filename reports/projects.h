#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "harness/results/blame.h"

namespace kassay {

struct Project {
  std::string_view name;
  std::string_view tracker;
};

// Who takes a report of this fault. Nothing unless a compiler is blamed, and kassay knows its makers.
std::optional<Project> project_to_tell(const Blame& blame);

// "Helion" for `helion`, "CUDA C++" for `cuda`.
std::string language_of(const std::string& toolchain);
// A Python toolchain's version is a bare number: this makes "Triton 3.6.0" of it.
std::string with_compiler_name(const std::string& toolchain, const std::string& version);

}  // namespace kassay
