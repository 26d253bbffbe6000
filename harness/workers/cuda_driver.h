#pragma once

#ifdef KASSAY_WITH_CUDA

#include <cuda.h>

#include <utility>

#include "harness/workers/shared_library.h"

namespace kassay {

struct CudaFailure {
  CUresult code;
};

inline void check_cuda(CUresult code) {
  if (code != CUDA_SUCCESS) {
    throw CudaFailure{code};
  }
}

// Loaded at run time, so that the program also starts where there is no driver.
struct CudaDriver {
  SharedLibrary library{"libcuda.so.1", RTLD_GLOBAL};

  KASSAY_IMPORT(library, cuInit);
  KASSAY_IMPORT(library, cuGetErrorName);
  KASSAY_IMPORT(library, cuGetErrorString);
  KASSAY_IMPORT(library, cuDriverGetVersion);
  KASSAY_IMPORT(library, cuDeviceGet);
  KASSAY_IMPORT(library, cuDeviceGetCount);
  KASSAY_IMPORT(library, cuDeviceGetName);
  KASSAY_IMPORT(library, cuDeviceGetAttribute);
  KASSAY_IMPORT(library, cuDevicePrimaryCtxRetain);
  KASSAY_IMPORT(library, cuCtxSetCurrent);
  KASSAY_IMPORT(library, cuCtxSynchronize);
  KASSAY_IMPORT(library, cuStreamCreate);
  KASSAY_IMPORT(library, cuMemAlloc);
  KASSAY_IMPORT(library, cuMemFree);
  KASSAY_IMPORT(library, cuMemHostRegister);
  KASSAY_IMPORT(library, cuMemHostUnregister);
  KASSAY_IMPORT(library, cuMemcpyHtoDAsync);
  KASSAY_IMPORT(library, cuMemcpyDtoHAsync);
  KASSAY_IMPORT(library, cuMemsetD32Async);
  KASSAY_IMPORT(library, cuModuleLoad);
  KASSAY_IMPORT(library, cuModuleLoadData);
  KASSAY_IMPORT(library, cuModuleUnload);
  KASSAY_IMPORT(library, cuModuleGetFunction);
  KASSAY_IMPORT(library, cuFuncGetAttribute);
  KASSAY_IMPORT(library, cuFuncSetAttribute);
  KASSAY_IMPORT(library, cuLaunchKernel);
  KASSAY_IMPORT(library, cuEventCreate);
  KASSAY_IMPORT(library, cuEventRecord);

  // By their oldest names, which every driver has.
  using ElapsedTime = CUresult(float*, CUevent, CUevent);
  ElapsedTime* elapsed_time = library.get<ElapsedTime>("cuEventElapsedTime");
  // Null before CUDA 12.4.
  using ParameterInfo = CUresult(CUfunction, std::size_t, std::size_t*, std::size_t*);
  ParameterInfo* parameter_info = library.find<ParameterInfo>("cuFuncGetParamInfo");

  [[nodiscard]] std::string describe(CUresult code) const {
    const char* name = nullptr;
    const char* text = nullptr;
    cuGetErrorName(code, &name);
    cuGetErrorString(code, &text);
    return name != nullptr && text != nullptr ? std::string(name) + ": " + text : "CUDA error " + std::to_string(code);
  }
};

// The calls that unmapped pages, late inputs and poisoned shared memory need. Launches can go on without them.
struct CudaMemoryCalls {
  SharedLibrary library{"libcuda.so.1", RTLD_GLOBAL};

  KASSAY_IMPORT(library, cuMemGetAllocationGranularity);
  KASSAY_IMPORT(library, cuMemAddressReserve);
  KASSAY_IMPORT(library, cuMemAddressFree);
  KASSAY_IMPORT(library, cuMemCreate);
  KASSAY_IMPORT(library, cuMemRelease);
  KASSAY_IMPORT(library, cuMemMap);
  KASSAY_IMPORT(library, cuMemUnmap);
  KASSAY_IMPORT(library, cuMemSetAccess);
  KASSAY_IMPORT(library, cuMemcpyDtoDAsync);
};

// Device memory that only grows, and loses its contents when it does.
class DeviceBuffer {
 public:
  explicit DeviceBuffer(const CudaDriver& cuda) : cuda_(cuda) {}

  CUdeviceptr reserve(std::size_t bytes) {
    if (bytes > bytes_) {
      if (std::exchange(bytes_, 0) > 0) {
        check_cuda(cuda_.cuMemFree(memory_));
      }
      check_cuda(cuda_.cuMemAlloc(&memory_, bytes));
      bytes_ = bytes;
    }
    return memory_;
  }

 private:
  const CudaDriver& cuda_;
  CUdeviceptr memory_ = 0;
  std::size_t bytes_ = 0;
};

}  // namespace kassay

#endif
