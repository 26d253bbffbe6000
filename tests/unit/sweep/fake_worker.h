#pragma once

#include <cstring>

#include "harness/support/locations.h"
#include "harness/sweep/launch_loop.h"

namespace kassay {

// y = 2x and z = -x, over `builds` binaries and three sizes.
inline std::vector<Variant> two_output_variants(int builds) {
  std::string list;
  for (int build = 0; build < builds; ++build) {
    list += std::to_string(build) + ",";
  }
  const std::string text =
      "kernel: {toolchain: host, source: kernel.cpp, entry: k, params: {BUILD: build}}\n"
      "axes: {build: [" +
      list +
      "], n: [8, 16, 24]}\n"
      "args:\n"
      "  - {name: x, dtype: f32, shape: [n]}\n"
      "  - {name: y, dtype: f32, shape: [n], role: out}\n"
      "  - {name: z, dtype: f32, shape: [n], role: out}\n"
      "reference: {y: 2 * x, z: -x}\n"
      "inputs: [exact, normal, wide]\n";
  return select_variants({parse_suite(text, data_folder() / "starters/host/fake.yaml")}, {});
}

// Answers launch requests in this process, as a worker with a correct kernel would, and then lets a test spoil it.
class FakeWorker {
 public:
  struct Launch {
    int number;  // From 0.
    bool contended;
    float* x;
    float* y;
    float* z;
  };

  explicit FakeWorker(const Invocation& invocation) : invocation_(invocation) {}

  std::function<void(const Launch&)> spoil = [](const Launch& /*launch*/) {};
  // Given the number of launches so far, it may answer in the worker's place.
  std::function<std::optional<Reply>(int)> fail = [](int /*launches*/) { return std::nullopt; };

  Launcher launcher() {
    return [this](const Json& request) { return answer(request); };
  }

 private:
  Reply answer(const Json& request) {
    if (auto failure = fail(launches_)) {
      return *failure;
    }
    const Json& memory = request.at("memory");
    const Mapping slots(memory.at("path").get<std::string>());
    const std::size_t bytes = memory.at("image_bytes");
    const auto contended = memory.value("contended", std::vector<int>());
    for (int slot = 1; slot <= memory.at("launches"); ++slot) {
      std::byte* image = slots.data() + slot * bytes;
      std::memcpy(image, slots.data(), bytes);
      const auto tensor = [&](int arg) { return reinterpret_cast<float*>(image + invocation_.args[arg].at); };
      const Launch launch{launches_++, std::ranges::count(contended, slot) > 0, tensor(0), tensor(1), tensor(2)};
      for (int i = 0; i < invocation_.args[0].shape[0]; ++i) {
        launch.y[i] = 2 * launch.x[i];
        launch.z[i] = -launch.x[i];
      }
      spoil(launch);
    }
    return {.body = {{"status", "ok"}, {"contention", true}}};
  }

  const Invocation& invocation_;
  int launches_ = 0;
};

}  // namespace kassay
