// Where NVIDIA's compilers are looked for. docs/installing.md gives the order.
#pragma once

#include "harness/toolchains/toolchain.h"

namespace kassay {

// For the loader to try in turn.
std::vector<std::string> nvrtc_candidates(const ToolchainSetup& setup);
std::optional<fs::path> usual_nvcc(const ToolchainSetup& setup);
// The folder of the CUDA runtime, if it lies where pip puts it. pip's nvcc 13.0 does not look there by itself.
std::optional<fs::path> pip_runtime_folder(const fs::path& nvcc);

}  // namespace kassay
