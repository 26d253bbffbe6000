#pragma once

#include "harness/toolchains/toolchain.h"

namespace kassay {

struct Target {
  std::string name;
  bool runs = false;  // Or only compiles.
};

// The invocation's target, or else the toolchain's default. Throws if the toolchain has no such target.
Target target_for(const Toolchain& toolchain, const Invocation& invocation);

// `chosen` (--arch), if it is one of this target's; else `device_arch`, what the kernel needs, or the target's default.
std::string arch_for(const std::string& target, const std::string& chosen, const std::string& device_arch,
                     const KernelSpec& kernel);

// Why a CUDA architecture cannot launch this, if that is plain from the suite alone.
std::optional<std::string> beyond_architecture(const Invocation& invocation, const std::string& arch);

}  // namespace kassay
