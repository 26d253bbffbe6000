#include "harness/workers/device_space.h"

#ifdef KASSAY_WITH_CUDA

namespace kassay {

DeviceSpace::DeviceSpace(const CudaMemoryCalls& calls, CUdevice device, Json space)
    : calls_(calls), space_(std::move(space)), reserved_bytes_(space_.at("bytes").get<std::size_t>()) {
  CUmemAllocationProp properties{};
  properties.type = CU_MEM_ALLOCATION_TYPE_PINNED;
  properties.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
  properties.location.id = device;
  std::size_t page_bytes = 0;
  check_cuda(calls.cuMemGetAllocationGranularity(&page_bytes, &properties, CU_MEM_ALLOC_GRANULARITY_MINIMUM));
  check_cuda(calls.cuMemAddressReserve(&base_, reserved_bytes_, 0, 0, 0));
  try {
    for (const PageRange& range : pages_to_map(space_, page_bytes)) {
      map(range, properties);
    }
  } catch (const CudaFailure&) {
    unmap();
    throw;
  }
}

std::uint64_t DeviceSpace::mapped_bytes() const {
  std::uint64_t bytes = 0;
  for (const PageRange& range : mapped_) {
    bytes += range.bytes;
  }
  return bytes;
}

void DeviceSpace::map(const PageRange& range, const CUmemAllocationProp& properties) {
  CUmemGenericAllocationHandle memory = 0;
  check_cuda(calls_.cuMemCreate(&memory, range.bytes, &properties, 0));
  const CUresult result = calls_.cuMemMap(base_ + range.begin, range.bytes, 0, memory, 0);
  // The memory then lasts as long as its mapping.
  calls_.cuMemRelease(memory);
  check_cuda(result);
  mapped_.push_back(range);
  const CUmemAccessDesc access{properties.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  check_cuda(calls_.cuMemSetAccess(base_ + range.begin, range.bytes, &access, 1));
}

void DeviceSpace::unmap() const {
  for (const PageRange& range : mapped_) {
    calls_.cuMemUnmap(base_ + range.begin, range.bytes);
  }
  calls_.cuMemAddressFree(base_, reserved_bytes_);
}

}  // namespace kassay

#endif
