#pragma once

#ifdef KASSAY_WITH_CUDA

#include "harness/workers/cuda_driver.h"
#include "harness/workers/placement.h"

namespace kassay {

// A request's `space` on a GPU: reserved addresses, of which only some pages have memory behind them.
class DeviceSpace {
 public:
  // Throws CudaFailure.
  DeviceSpace(const CudaMemoryCalls& calls, CUdevice device, Json space);
  DeviceSpace(const DeviceSpace&) = delete;
  DeviceSpace& operator=(const DeviceSpace&) = delete;
  ~DeviceSpace() { unmap(); }

  [[nodiscard]] CUdeviceptr base() const { return base_; }
  [[nodiscard]] const Json& described() const { return space_; }
  [[nodiscard]] const std::vector<PageRange>& mapped() const { return mapped_; }
  [[nodiscard]] std::uint64_t mapped_bytes() const;

 private:
  void map(const PageRange& range, const CUmemAllocationProp& properties);
  void unmap() const;

  const CudaMemoryCalls& calls_;
  Json space_;
  std::size_t reserved_bytes_;
  CUdeviceptr base_ = 0;
  std::vector<PageRange> mapped_;
};

}  // namespace kassay

#endif
