// The little of the CUDA runtime that TileLang's C launchers use, on top of the driver and an embedded cubin.
//
// Building the launcher together with the kernels, as TileLang does, takes four times as long, adds 700 KB of
// runtime to each, and gives a cubin other than the one that its default runtime loads. A launcher that needs more
// than is here does not compile, and so is not replayed.
#pragma once

#include <cuda.h>
#include <driver_types.h>

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <utility>

extern "C" __attribute__((visibility("hidden"))) const unsigned char kassay_cubin[];

namespace kassay {

struct Module {
  CUmodule handle = nullptr;
  CUresult last_launch = CUDA_SUCCESS;

  ~Module() {
    if (handle != nullptr) {
      cuModuleUnload(handle);
    }
  }
};

static Module loaded;

template <typename Signature>
struct Kernel {
  const char* name;
  CUfunction function = nullptr;

  // Loads into the calling thread's current context.
  CUresult load() {
    CUresult result = CUDA_SUCCESS;
    if (loaded.handle == nullptr) {
      result = cuModuleLoadData(&loaded.handle, kassay_cubin);
    }
    if (result == CUDA_SUCCESS && function == nullptr) {
      result = cuModuleGetFunction(&function, loaded.handle, name);
    }
    return result;
  }
};

}  // namespace kassay

inline const char* cudaGetErrorString(cudaError_t error) {
  const char* text = nullptr;
  return cuGetErrorString(static_cast<CUresult>(error), &text) == CUDA_SUCCESS ? text : "unknown error";
}

inline cudaError_t cudaGetDevice(int* device) { return static_cast<cudaError_t>(cuCtxGetDevice(device)); }

// The runtime and the driver number their attributes alike.
template <typename Signature>
cudaError_t cudaFuncSetAttribute(kassay::Kernel<Signature>& kernel, cudaFuncAttribute attribute, int value) {
  CUresult result = kernel.load();
  if (result == CUDA_SUCCESS) {
    result = cuFuncSetAttribute(kernel.function, static_cast<CUfunction_attribute>(attribute), value);
  }
  return static_cast<cudaError_t>(result);
}

template <typename... Parameters>
void cudaLaunchKernelEx(const cudaLaunchConfig_t* wanted, kassay::Kernel<void(Parameters...)>& kernel,
                        const std::type_identity_t<Parameters>&... arguments) {
  static_assert(sizeof(CUlaunchAttribute) == sizeof(cudaLaunchAttribute));
  CUlaunchAttribute attributes[8];
  CUlaunchConfig config{wanted->gridDim.x,
                        wanted->gridDim.y,
                        wanted->gridDim.z,
                        wanted->blockDim.x,
                        wanted->blockDim.y,
                        wanted->blockDim.z,
                        static_cast<unsigned>(wanted->dynamicSmemBytes),
                        wanted->stream,
                        attributes,
                        0};
  for (unsigned i = 0; i < std::min(wanted->numAttrs, 8U); ++i) {
    // The launcher lets every kernel overlap the one before it, which the default runtime does not.
    if (wanted->attrs[i].id != cudaLaunchAttributeProgrammaticStreamSerialization) {
      std::memcpy(&attributes[config.numAttrs++], &wanted->attrs[i], sizeof(CUlaunchAttribute));
    }
  }
  void* addresses[] = {const_cast<void*>(static_cast<const void*>(&arguments))..., nullptr};
  CUresult result = kernel.load();
  if (result == CUDA_SUCCESS) {
    result = cuLaunchKernelEx(&config, kernel.function, addresses, nullptr);
  }
  kassay::loaded.last_launch = result;
}

#define CUTLASS_CUDA_DRIVER_WRAPPER_CALL(function) function
#define TILELANG_CHECK(call)                                              \
  if (const auto error = static_cast<cudaError_t>(call); error != 0) {    \
    snprintf(error_buf, ERROR_BUF_SIZE, "%s", cudaGetErrorString(error)); \
    return error;                                                         \
  }
#define TILELANG_CHECK_LAST_ERROR(name) TILELANG_CHECK(std::exchange(kassay::loaded.last_launch, CUDA_SUCCESS))
