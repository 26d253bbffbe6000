#include "harness/workers/contention.h"

#ifdef KASSAY_WITH_CUDA

#include <array>

#include "harness/support/files.h"
#include "harness/support/locations.h"

namespace kassay {
namespace {

constexpr unsigned kContendingThreads = 512;
// About half a millisecond: the most that a kernel is held up, also one that needs the whole GPU.
constexpr unsigned kMostContendedCycles = 1U << 20U;
constexpr std::size_t kStateWords = 3;

}  // namespace

Contention::Contention(const CudaDriver& cuda, CUdevice device, CUstream stream) : cuda_(cuda), stream_(stream) {
  CUmodule module = nullptr;
  const std::string ptx = read_file(python_folder() / "kassay_adapter/contention.ptx");
  check_cuda(cuda.cuModuleLoadData(&module, ptx.c_str()));
  check_cuda(cuda.cuModuleGetFunction(&contend_, module, "contend"));
  check_cuda(cuda.cuModuleGetFunction(&await_, module, "await_contention"));
  // Kernels share a multiprocessor only if it is already set up for the shared memory that each needs.
  check_cuda(cuda.cuFuncSetAttribute(contend_, CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT, 100));
  check_cuda(cuda.cuDeviceGetAttribute(&multiprocessors_, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, device));
  check_cuda(cuda.cuStreamCreate(&side_stream_, CU_STREAM_NON_BLOCKING));
  check_cuda(cuda.cuMemAlloc(&state_, kStateWords * sizeof(unsigned)));
}

void Contention::begin() {
  check_cuda(cuda_.cuMemsetD32Async(state_, 0, kStateWords, stream_));
  check_cuda(cuda_.cuCtxSynchronize());
  launch(contend_, multiprocessors_, kContendingThreads, side_stream_, kMostContendedCycles);
  launch(await_, 1, 1, stream_, multiprocessors_);
}

void Contention::end() { check_cuda(cuda_.cuMemsetD32Async(state_ + sizeof(unsigned), 1, 1, stream_)); }

void Contention::launch(CUfunction function, unsigned blocks, unsigned threads, CUstream stream, unsigned number) {
  std::array<void*, 2> parameters{&state_, &number};
  check_cuda(cuda_.cuLaunchKernel(function, blocks, 1, 1, threads, 1, 1, 0, stream, parameters.data(), nullptr));
}

}  // namespace kassay

#endif
