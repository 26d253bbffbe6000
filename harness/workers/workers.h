#pragma once

#include <string>

namespace kassay {

// The processes in which code under test runs. Each serves the worker protocol until its socket closes.

// Launches host kernels and C++ references, forking for each variant so that none sees what another left behind.
int serve_cpu();
// Launches CUDA kernels on one device.
int serve_cuda(int device);
int serve_nvrtc();

}  // namespace kassay
