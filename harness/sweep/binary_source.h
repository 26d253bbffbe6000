#pragma once

#include "harness/sweep/compilers.h"
#include "harness/sweep/devices.h"

namespace kassay {

// How one variant is compiled and run.
struct Route {
  Toolchain* toolchain = nullptr;  // Null for a bundle's binary.
  CompilerInfo compiler;
  std::string target;
  std::string arch;
  std::string cannot_run;   // Why it stops at `compiled`; empty if it goes on.
  bool in_runtime = false;  // Compiled and launched by the DSL's own runtime, in one worker.
  Purpose purpose = Purpose::kReplay;
};

// A binary on disk, so that a sweep's memory does not grow with the number of them.
struct StoredBinary {
  explicit StoredBinary(Binary compiled);

  Binary binary;  // Without its files, which are in `folder`.
  TemporaryFolder folder;
  std::string hash;  // Of what is launched, and how.
};

// Decides routes, and gets binaries from the compilers, the cache or a bundle.
class BinarySource {
 public:
  BinarySource(const SweepOptions& options, Compilers& compilers, Devices& devices);

  // Throws std::runtime_error if the compiler, the target or the bundle's label is missing.
  Route route_for(const Invocation& invocation);
  // Equal as long as a new compile would give the same, but for the files in Binary::depends.
  std::string key_for(const Invocation& invocation, const Route& route);
  // Not for a route that is `in_runtime`.
  Binary binary_for(const Invocation& invocation, const Route& route);
  // Empty if there is a GPU.
  std::string lack_of_gpu();

 private:
  Route bundle_route(const Invocation& invocation);

  const RunSettings& settings_;
  Compilers& compilers_;
  Devices& devices_;
  std::optional<Bundle> bundle_;
  std::vector<Bundle::Part> parts_;
};

inline CompileJob job_for(const Invocation& invocation, const Route& route) {
  return {invocation, route.target, route.arch, route.purpose};
}

}  // namespace kassay
