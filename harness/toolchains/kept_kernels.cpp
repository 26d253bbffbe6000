#include "harness/toolchains/kept_kernels.h"

#include "harness/support/hash.h"
#include "harness/support/process.h"

namespace kassay {

std::string environment_identity() {
  Environment variables = inherited_environment();
  for (const char* of_shell : {"_", "OLDPWD", "SHLVL"}) {
    variables.erase(of_shell);
  }
  Hasher hash;
  for (const auto& [name, value] : variables) {
    hash.add(name).add(value);
  }
  return hash.digest();
}

KeptKernels::KeptKernels(const fs::path& root, std::uint64_t most_bytes, const std::string& compiler_identity) {
  try {
    lease_ = cache_.emplace(root, most_bytes).lease(hash_text(compiler_identity + environment_identity()));
  } catch (const std::runtime_error&) {  // NOLINT(bugprone-empty-catch)
    // A run needs no cache.
  }
}

KeptKernels::~KeptKernels() {
  try {
    if (lease_) {
      BuildCache::record_size(*lease_);
      lease_.reset();
      cache_->trim();
    }
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
    // The next run trims it.
  }
}

}  // namespace kassay
