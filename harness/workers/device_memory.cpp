#include "harness/workers/device_memory.h"

#ifdef KASSAY_WITH_CUDA

#include <algorithm>
#include <array>

#include "harness/support/files.h"
#include "harness/support/locations.h"

namespace kassay {
namespace {

// Variants take turns on one worker, and mapping takes longer than most launches.
constexpr std::size_t kMostKeptSpaces = 16;
constexpr std::uint64_t kMostKeptSpaceBytes = 1U << 30U;
constexpr unsigned kMovingThreads = 256;
constexpr std::uint64_t kBytesForOneBlock = 16 << 10;
constexpr std::uint64_t kMostMovingBlocks = 2048;
constexpr unsigned kFillingThreads = 512;
// A launcher that waits for its stream waits this long.
constexpr unsigned kLongestHoldNanoseconds = 3'000'000;

}  // namespace

DeviceMemory::DeviceMemory(const CudaDriver& cuda, CUdevice device, CUstream stream)
    : cuda_(cuda), device_(device), stream_(stream), waiting_image_(cuda), uploaded_image_(cuda), table_buffer_(cuda) {
  CUmodule module = nullptr;
  const std::string ptx = read_file(python_folder() / "kassay_adapter/memory.ptx");
  check_cuda(cuda.cuModuleLoadData(&module, ptx.c_str()));
  check_cuda(cuda.cuModuleGetFunction(&move_pieces_, module, "move_pieces"));
  check_cuda(cuda.cuModuleGetFunction(&fill_shared_, module, "fill_shared"));
  check_cuda(cuda.cuModuleGetFunction(&hold_stream_, module, "hold_stream"));
  check_cuda(cuda.cuDeviceGetAttribute(&multiprocessors_, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, device));
  check_cuda(cuda.cuDeviceGetAttribute(&shared_bytes_, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, device));
  check_cuda(cuda.cuFuncSetAttribute(fill_shared_, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, shared_bytes_));
  check_cuda(cuda.cuStreamCreate(&late_stream_, CU_STREAM_NON_BLOCKING));
  check_cuda(cuda.cuMemAlloc(&release_flag_, sizeof(unsigned)));
}

void DeviceMemory::map_space(const Json& space) {
  const auto known = std::ranges::find_if(spaces_, [&](const DeviceSpace& kept) { return kept.described() == space; });
  if (known != spaces_.end()) {
    spaces_.splice(spaces_.begin(), spaces_, known);
    return;
  }
  std::uint64_t kept_bytes = 0;
  std::size_t kept_spaces = 0;
  spaces_.remove_if([&](const DeviceSpace& kept) {
    kept_bytes += kept.mapped_bytes();
    return kept_bytes > kMostKeptSpaceBytes || ++kept_spaces >= kMostKeptSpaces;
  });
  const DeviceSpace& made = spaces_.emplace_front(calls_, device_, space);
  for (const PageRange& range : made.mapped()) {
    check_cuda(cuda_.cuMemsetD32Async(made.base() + range.begin, ~0U, range.bytes / 4, stream_));
  }
}

void DeviceMemory::prepare(const Json& space, const std::vector<Placement>& placements) {
  map_space(space);
  std::vector<Piece> pieces;
  first_pieces_.clear();
  for (const Placement& placement : placements) {
    first_pieces_.push_back(pieces.size());
    pieces.insert(pieces.end(), placement.pieces.begin(), placement.pieces.end());
  }
  first_pieces_.push_back(pieces.size());
  if (pieces != pieces_) {
    pieces_.clear();
    table_ = table_buffer_.reserve(pieces.size() * sizeof(Piece));
    check_cuda(cuda_.cuMemcpyHtoDAsync(table_, pieces.data(), pieces.size() * sizeof(Piece), stream_));
    largest_piece_ = std::ranges::max(pieces, {}, &Piece::bytes).bytes;
    pieces_ = std::move(pieces);
  }
}

void DeviceMemory::move_pieces(std::size_t placement, CUdeviceptr image, Toward toward, CUstream stream) {
  CUdeviceptr table = table_ + first_pieces_.at(placement) * sizeof(Piece);
  CUdeviceptr base = space();
  const std::uint64_t count = first_pieces_.at(placement + 1) - first_pieces_[placement];
  const std::uint64_t blocks_for_each = std::min(largest_piece_ / kBytesForOneBlock, kMostMovingBlocks / count) + 1;
  std::array<void*, 4> parameters{&table, &image, &base, &toward};
  check_cuda(cuda_.cuLaunchKernel(move_pieces_, count, blocks_for_each, 1, kMovingThreads, 1, 1, 0, stream,
                                  parameters.data(), nullptr));
}

void DeviceMemory::fill_shared(std::uint32_t word, CUstream stream) {
  std::array<void*, 2> parameters{&word, &shared_bytes_};
  check_cuda(cuda_.cuLaunchKernel(fill_shared_, multiprocessors_, 1, 1, kFillingThreads, 1, 1, shared_bytes_, stream,
                                  parameters.data(), nullptr));
}

CUstream DeviceMemory::hold_late_stream() {
  check_cuda(cuda_.cuMemsetD32Async(release_flag_, 0, 1, stream_));
  check_cuda(cuda_.cuCtxSynchronize());
  unsigned longest = kLongestHoldNanoseconds;
  std::array<void*, 2> parameters{&release_flag_, &longest};
  check_cuda(cuda_.cuLaunchKernel(hold_stream_, 1, 1, 1, 1, 1, 1, 0, late_stream_, parameters.data(), nullptr));
  return late_stream_;
}

void DeviceMemory::release_late_stream() {
  check_cuda(cuda_.cuMemsetD32Async(release_flag_, 1, 1, nullptr));
  check_cuda(cuda_.cuCtxSynchronize());
}

void DeviceMemory::copy(CUdeviceptr to, CUdeviceptr from, std::size_t bytes, CUstream stream) const {
  check_cuda(calls_.cuMemcpyDtoDAsync(to, from, bytes, stream));
}

}  // namespace kassay

#endif
