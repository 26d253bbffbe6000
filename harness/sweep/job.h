#pragma once

#include "harness/toolchains/toolchain.h"

namespace kassay {

// How one variant is compiled and launched.
struct Route {
  Toolchain* toolchain = nullptr;  // Null for a bundle's binary.
  CompilerInfo compiler;
  std::string target;
  std::string arch;
  Purpose purpose = Purpose::kReplay;
  std::string cannot_run;  // Why it stops at `compiled`; empty if it goes on.

  // Compiled and launched by the compiler's own runtime, in one worker.
  [[nodiscard]] bool in_runtime() const { return purpose == Purpose::kRun; }
};

// A variant with all that is decided before its compile. It is made once, when the variant is dispatched.
struct Job {
  std::size_t index = 0;  // Among the sweep's variants.
  std::string id;
  bool is_derived = false;
  Invocation invocation;
  VariantKeys keys;
  Route route;
  std::string error;  // Why it has no route, such as a missing compiler.
};

// A binary on disk, so that a sweep's memory does not grow with the number of them.
struct StoredBinary {
  StoredBinary(Binary compiled, Dependencies users_files = {});
  [[nodiscard]] Binary with_files() const;

  Binary binary;  // Without its files, which are in `folder`.
  TemporaryFolder folder;
  std::string hash;            // Of what is launched, and how.
  Dependencies sources;        // The user's files that went into it.
  bool has_variables = false;  // Or may have.
};

// A binary's plan knows, and a bundle has nothing else to go by. Without a plan the target decides.
bool runs_on_gpu(const Job& job, const StoredBinary* stored);

// Whether a launch runs a shared library of the user's that nothing lists. A Python worker lists those that it loads.
bool loads_users_library(const Job& job, const StoredBinary& stored);

}  // namespace kassay
