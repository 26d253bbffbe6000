#pragma once

#include "harness/toolchains/toolchain.h"

namespace kassay {

// What a C++ or CUDA kernel's flags name.

// The flags, with the words of each `@file` and each `-Wl,a,b` after it.
std::vector<std::string> flags_in_effect(const Invocation& invocation);
// Objects, archives, option files and the libraries of -l.
std::vector<fs::path> files_in_flags(const Invocation& invocation);
// The suite's `include` folders, then those that its flags name.
std::vector<fs::path> include_folders(const Invocation& invocation);
// The kernel's source, other sources among its flags, and headers that they include before it.
std::vector<fs::path> kernel_sources(const Invocation& invocation);
// The folders of -L and LIBRARY_PATH.
std::vector<fs::path> library_folders(const Invocation& invocation, const ToolchainSetup& setup);

// Those sources, and every header that they could reach in those folders or on CPATH.
const Includes& scan_kernel(const Invocation& invocation, const ToolchainSetup& setup);

}  // namespace kassay
