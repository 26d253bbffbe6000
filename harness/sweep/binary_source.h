#pragma once

#include "harness/sweep/compilers.h"
#include "harness/sweep/devices.h"
#include "harness/sweep/job.h"
#include "harness/toolchains/bundle.h"

namespace kassay {

// Decides routes, and gets binaries from the compilers, the cache or a bundle.
class BinarySource {
 public:
  BinarySource(const SweepOptions& options, Compilers& compilers, Devices& devices);

  // Throws std::runtime_error if the compiler, the target or the bundle's label is missing.
  Route route_for(const Invocation& invocation);
  // Equal as long as a new compile would give the same, but for the files in Binary::depends.
  std::string key_for(const Job& job);
  // Not for a route that is in_runtime().
  Binary binary_for(const Job& job);

  [[nodiscard]] CompileJob compile_job(const Job& job) const {
    return {job.invocation, job.route.target, job.route.arch, job.route.purpose, options_.settings.timeout};
  }
  DeviceInfo device_for(const Job& job, const StoredBinary* binary);
  // The GPUs that a runtime's workers share. None for a job that needs no worker on one.
  std::vector<std::string> runtime_gpus(const Job& job);
  // Empty if there is a GPU.
  std::string lack_of_gpu();

 private:
  [[nodiscard]] const Bundle::Part& part_for(const Invocation& invocation) const;
  Binary binary_from_bundle(const Job& job);
  fs::path file_in_bundle(const Job& job);

  const SweepOptions& options_;
  Compilers& compilers_;
  Devices& devices_;
  std::optional<Bundle> bundle_;
  std::vector<Bundle::Part> parts_;
};

}  // namespace kassay
