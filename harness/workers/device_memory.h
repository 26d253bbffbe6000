#pragma once

#ifdef KASSAY_WITH_CUDA

#include <list>

#include "harness/workers/device_space.h"

namespace kassay {

// Sets up a GPU's memory for a launch, with the kernels of memory.ptx.
class DeviceMemory {
 public:
  enum class Toward : unsigned { kSpace, kImage };

  // Throws CudaFailure where the driver cannot compile PTX, and std::runtime_error where it lacks a call.
  DeviceMemory(const CudaDriver& cuda, CUdevice device, CUstream stream);

  // Maps the space, unless it still is. The device must be idle.
  void prepare(const Json& space, const std::vector<Placement>& placements);
  [[nodiscard]] CUdeviceptr space() const { return spaces_.front().base(); }
  // `placement` counts among those that were prepared.
  void move_pieces(std::size_t placement, CUdeviceptr image, Toward toward, CUstream stream);

  void fill_shared(std::uint32_t word, CUstream stream);

  // Waits for the device, and gives a non-blocking stream on which nothing starts until it is released.
  CUstream hold_late_stream();
  // It goes on once the default stream's work is done. Waits for the device.
  void release_late_stream();
  // Where an image waits while that stream is held.
  CUdeviceptr waiting_image(std::size_t bytes) { return waiting_image_.reserve(bytes); }
  // Where an image is kept for all the launches of a request.
  CUdeviceptr uploaded_image(std::size_t bytes) { return uploaded_image_.reserve(bytes); }
  void copy(CUdeviceptr to, CUdeviceptr from, std::size_t bytes, CUstream stream) const;

 private:
  void map_space(const Json& space);

  const CudaDriver& cuda_;
  CudaMemoryCalls calls_;
  CUdevice device_;
  CUstream stream_;
  CUstream late_stream_ = nullptr;
  CUfunction move_pieces_ = nullptr;
  CUfunction fill_shared_ = nullptr;
  CUfunction hold_stream_ = nullptr;
  int multiprocessors_ = 0;
  int shared_bytes_ = 0;
  CUdeviceptr release_flag_ = 0;
  DeviceBuffer waiting_image_;
  DeviceBuffer uploaded_image_;

  std::list<DeviceSpace> spaces_;  // The last that was used comes first.
  std::vector<Piece> pieces_;      // Of all placements, as they are in `table_`.
  std::vector<std::size_t> first_pieces_;
  std::uint64_t largest_piece_ = 0;
  DeviceBuffer table_buffer_;
  CUdeviceptr table_ = 0;
};

}  // namespace kassay

#endif
