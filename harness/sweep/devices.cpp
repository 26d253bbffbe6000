#include "harness/sweep/devices.h"

#include "harness/results/results_json.h"
#include "harness/support/locations.h"
#include "harness/support/text.h"

namespace kassay {

Devices::Devices(Environment environment, int jobs)
    : environment_(std::move(environment)),
      cpu_workers_(jobs, [this](int /*seat*/) { return std::make_unique<Worker>(own_worker({"cpu"}, environment_)); }),
      gpu_workers_(1, [this](int seat) { return start_gpu_worker(seat); }) {}

const Gpus& Devices::gpus() {
  const std::lock_guard lock(mutex_);
  if (gpus_) {
    return *gpus_;
  }
  Gpus found;
  scout_ = std::make_unique<Worker>(own_worker({"cuda", "0"}, environment_));
  const Reply reply = scout_->ask({{"op", "hello"}}, kStartupSeconds);
  found.all = reply.body.value("devices", std::vector<DeviceInfo>());
  if (reply.death) {
    found.absence = "asking the driver ended with " + reply.death->describe();
  } else {
    found.absence = reply.ok() ? "the driver lists none" : reply.message();
  }
  const auto chosen = environment_.find("CUDA_VISIBLE_DEVICES");
  const auto names = split(
      chosen != environment_.end() ? chosen->second : environment_value("CUDA_VISIBLE_DEVICES").value_or(""), ',');
  for (int ordinal = 0; ordinal < std::ssize(found.all); ++ordinal) {
    if (found.all[ordinal].name == found.all[0].name) {
      found.ordinals.push_back(ordinal);
      found.visible.push_back(ordinal < std::ssize(names) ? names[ordinal] : std::to_string(ordinal));
    }
  }
  gpu_workers_.resize(static_cast<int>(found.ordinals.size()));
  return gpus_.emplace(std::move(found));
}

void Devices::warm_up_gpu() {
  // A failure here is met again, and reported, by the first launch.
  std::call_once(warmed_, [this] {
    warming_ = std::async(std::launch::async, [this] { return !gpus().all.empty() && lease_gpu(); });
  });
}

std::unique_ptr<Worker> Devices::start_gpu_worker(int seat) {
  const int ordinal = gpus().ordinals.at(seat);
  std::unique_ptr<Worker> worker;
  if (const std::lock_guard lock(mutex_); seat == 0) {
    worker = std::move(scout_);
  }
  if (!worker) {
    worker = std::make_unique<Worker>(own_worker({"cuda", std::to_string(ordinal)}, environment_));
  }
  worker->ask({{"op", "load"}}, kStartupSeconds).require_ok("the GPU cannot be used");
  return worker;
}

}  // namespace kassay
