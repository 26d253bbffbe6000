#pragma once

#include <future>

#include "harness/results/results.h"
#include "harness/workers/worker.h"

namespace kassay {

// The machine's NVIDIA GPUs. All that are like the first share the work, so that a verdict does not depend on
// which one a variant met.
struct Gpus {
  std::vector<DeviceInfo> all;
  std::vector<int> ordinals;         // Of those that are used.
  std::vector<std::string> visible;  // The same, as CUDA_VISIBLE_DEVICES names them.
  std::string absence;               // Why there are none.
};

// kassay's own launch workers.
class Devices {
 public:
  Devices(Environment environment, int jobs);

  // Asks the driver, the first time.
  const Gpus& gpus();
  // Starts making the first GPU's context, which takes as long as several compiles.
  void warm_up_gpu();
  WorkerPool::Lease lease_gpu(bool unused = false) { return gpu_workers_.lease(unused); }
  WorkerPool::Lease lease_cpu() { return cpu_workers_.lease(); }

 private:
  std::unique_ptr<Worker> start_gpu_worker(int seat);

  Environment environment_;
  std::mutex mutex_;
  std::optional<Gpus> gpus_;
  std::unique_ptr<Worker> scout_;  // It has asked the driver, and goes on to serve the first GPU.
  WorkerPool cpu_workers_;
  WorkerPool gpu_workers_;
  std::once_flag warmed_;
  std::future<bool> warming_;
};

}  // namespace kassay
