#pragma once

#include "harness/releases/build_cache.h"

namespace kassay {

// A hash of this process's variables. A kernel's Python may read any of them, and no list of its files shows that.
std::string environment_identity();

// The folder in which one compiler's runtime keeps its kernels from run to run. Folders are evicted whole.
class KeptKernels {
 public:
  KeptKernels(const fs::path& root, std::uint64_t most_bytes, const std::string& compiler_identity);
  KeptKernels(const KeptKernels&) = delete;
  KeptKernels& operator=(const KeptKernels&) = delete;
  ~KeptKernels();

  // Empty if the cache cannot be written.
  [[nodiscard]] fs::path folder() const { return lease_ ? lease_->folder : fs::path(); }

 private:
  std::optional<BuildCache> cache_;
  std::optional<Lease> lease_;
};

}  // namespace kassay
