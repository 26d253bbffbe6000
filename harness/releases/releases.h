// A compiler's releases, as pip lists and installs them.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "harness/releases/build_cache.h"
#include "harness/results/results.h"

namespace kassay {

struct ReleaseSource {
  std::string python;    // Whose pip and wheel tags. Empty: the default Python.
  fs::path cache;        // kassay's cache folder. Empty: the default.
  bool offline = false;  // Only what the cache holds.
  std::uint64_t cache_bytes = kDefaultBuildCacheBytes;
  std::function<void()> on_install;  // Called before pip installs a release that the cache lacks.
};

bool is_package_name(const std::string& text);
// The Python that would import `package` under these settings.
std::string python_for(const std::string& package, const RunSettings& settings);

// The final releases that this Python can install, oldest first. Throws UsageError if there is none, and
// std::runtime_error if the index cannot be reached. Offline, it may be empty.
std::vector<std::string> list_releases(const std::string& package, const ReleaseSource& source);

// Whether `a` is newer than `b`. What follows a "+" is ignored.
bool is_newer_release(const std::string& a, const std::string& b);

// It stays on disk for as long as any copy of this lives.
struct InstalledRelease {
  fs::path folder;  // As `pip install --target` fills it.
  std::shared_ptr<const void> hold;
};

// Kept among the builds, as builds/pip-PACKAGE-TAG-VERSION/packages. Throws with pip's words if it fails.
InstalledRelease install_release(const std::string& package, const std::string& version, const ReleaseSource& source);

// Settings that use it: as the `cuda` compiler for NVIDIA's nvcc and NVRTC, and else first on PYTHONPATH.
RunSettings with_release(RunSettings settings, const std::string& package, const InstalledRelease& release);

}  // namespace kassay
