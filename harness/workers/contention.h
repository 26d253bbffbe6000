#pragma once

#ifdef KASSAY_WITH_CUDA

#include "harness/workers/cuda_driver.h"

namespace kassay {

// Runs contention.ptx beside the work on a stream, so that its warps fall out of step.
class Contention {
 public:
  // Throws CudaFailure where the driver cannot compile PTX.
  Contention(const CudaDriver& cuda, CUdevice device, CUstream stream);
  void begin();
  void end();

 private:
  void launch(CUfunction function, unsigned blocks, unsigned threads, CUstream stream, unsigned number);

  const CudaDriver& cuda_;
  CUstream stream_;
  CUstream side_stream_ = nullptr;
  CUfunction contend_ = nullptr;
  CUfunction await_ = nullptr;
  CUdeviceptr state_ = 0;
  int multiprocessors_ = 0;
};

}  // namespace kassay

#endif
