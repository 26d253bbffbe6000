#include "harness/releases/releases.h"

#include <fmt/format.h>
#include <re2/re2.h>
#include <sys/utsname.h>

#include <algorithm>
#include <tuple>

#include "harness/releases/pip.h"
#include "harness/support/anchoring.h"
#include "harness/support/error.h"
#include "harness/support/locations.h"
#include "harness/support/removal.h"
#include "harness/support/text.h"

namespace kassay {
namespace {

// In the one spelling that indexes use. A name becomes a folder's and an argument of pip's, so nothing else may pass.
std::string normal_name(std::string package) {
  if (!is_package_name(package)) {
    throw UsageError(fmt::format("'{}' is not the name of a package", printable(package)));
  }
  std::ranges::transform(package, package.begin(), [](unsigned char letter) { return std::tolower(letter); });
  RE2::GlobalReplace(&package, "[-_.]+", "-");
  return package;
}

// The numbers without trailing zeros, the stage, and the stage's number.
std::tuple<std::vector<long>, int, long> release_order(const std::string& version) {
  static const std::map<std::string, int> kStages{{"dev", -4}, {"a", -3}, {"b", -2}, {"rc", -1}, {"", 0}, {"post", 1}};
  std::string dotted;
  std::string stage;
  std::string stage_number;
  RE2::PartialMatch(version, R"(^(\d+(?:\.\d+)*)(?:\.?(dev|a|b|rc|post)(\d*))?)", &dotted, &stage, &stage_number);
  std::vector<long> numbers;
  for (const auto& number : split(dotted, '.')) {
    numbers.push_back(std::strtol(number.c_str(), nullptr, 10));
  }
  while (!numbers.empty() && numbers.back() == 0) {
    numbers.pop_back();
  }
  return {numbers, kStages.at(stage), std::strtol(stage_number.c_str(), nullptr, 10)};
}

bool is_cuda_compiler(const std::string& package) { return RE2::FullMatch(package, "nvidia-cuda-nv(cc|rtc)(-cu12)?"); }

std::string python_of(const ReleaseSource& source) {
  return source.python.empty() ? default_python(std::nullopt) : source.python;
}

fs::path builds_folder(const ReleaseSource& source) {
  return (source.cache.empty() ? default_cache_folder() : source.cache) / "builds";
}

// A release's folder has this name, and then its version. NVIDIA's compilers serve every Python alike.
std::string folder_prefix(const std::string& package, const ReleaseSource& source) {
  utsname system{};
  uname(&system);
  return fmt::format("pip-{}-{}-", package, is_cuda_compiler(package) ? system.machine : python_tag(python_of(source)));
}

std::vector<std::string> cached_versions(const std::string& package, const ReleaseSource& source) {
  const std::string prefix = folder_prefix(package, source);
  std::vector<std::string> versions;
  std::error_code missing;
  for (const auto& entry : fs::directory_iterator(builds_folder(source), missing)) {
    const std::string name = entry.path().filename();
    if (name.starts_with(prefix) && fs::exists(entry.path() / "size")) {
      versions.push_back(name.substr(prefix.size()));
    }
  }
  return versions;
}

// NVIDIA's compilers need headers and tools of their own release, and their wheels do not pin those.
std::vector<std::string> cuda_companions(const std::string& package, const std::string& version) {
  int major = 0;
  int minor = 0;
  RE2::PartialMatch(version, R"(^(\d+)\.(\d+))", &major, &minor);
  const std::string same_series = fmt::format("=={}.{}.*", major, minor);
  // From 13.3, CCCL's versions no longer follow the toolkit's.
  const std::string cccl = fmt::format("nvidia-cuda-cccl<{}.{}", major, minor + 1);
  if (package == "nvidia-cuda-nvcc") {
    return {"nvidia-nvvm==" + version, "nvidia-cuda-crt==" + version, "nvidia-cuda-runtime" + same_series, cccl};
  }
  if (package == "nvidia-cuda-nvrtc") {
    return {"nvidia-cuda-crt" + same_series, "nvidia-cuda-runtime" + same_series, cccl};
  }
  if (package == "nvidia-cuda-nvrtc-cu12") {
    return {"nvidia-cuda-nvcc-cu12" + same_series, "nvidia-cuda-runtime-cu12" + same_series,
            "nvidia-cuda-cccl-cu12" + same_series};
  }
  return {};
}

// TileLang's libraries look for those of z3 and tvm-ffi beside their own package. These are its requirements for them.
std::vector<std::string> tilelang_companions(const fs::path& packages) {
  static const RE2 kRequirement("(?m)^Requires-Dist: ((?:apache-tvm-ffi|z3-solver).*)");
  std::vector<std::string> requirements;
  for (const auto& entry : fs::directory_iterator(packages)) {
    const std::string metadata = read_file_if_present(entry.path() / "METADATA").value_or("");
    re2::StringPiece rest(metadata);
    for (std::string requirement; RE2::FindAndConsume(&rest, kRequirement, &requirement);) {
      requirements.push_back(requirement);
    }
  }
  return requirements;
}

void install_into(const fs::path& packages, const std::string& package, const std::string& version,
                  const std::string& python) {
  std::vector<std::string> requirements = cuda_companions(package, version);
  requirements.insert(requirements.begin(), package + "==" + version);
  pip_install(python, requirements, packages);
  if (package != "tilelang") {
    return;
  }
  // Its bounds admit later versions than it was built for, so those that are known to work here come first.
  if (const auto companions = tilelang_companions(packages); !companions.empty()) {
    pip_install_as_present(python, companions, packages);
  }
}

fs::path cuda_compiler_in(const fs::path& packages, const std::string& package) {
  const RE2 compiler(contains(package, "nvrtc") ? R"(.*/lib/libnvrtc\.so\.\d+)" : ".*/bin/nvcc");
  for (const auto& entry : fs::recursive_directory_iterator(packages)) {
    if (RE2::FullMatch(entry.path().string(), compiler)) {
      return entry;
    }
  }
  throw UsageError(package + " holds neither nvcc nor NVRTC. For CUDA 12, only nvidia-cuda-nvrtc-cu12 has a compiler");
}

}  // namespace

bool is_package_name(const std::string& text) { return RE2::FullMatch(text, R"([[:alnum:]]([\w.-]*[[:alnum:]])?)"); }

std::string python_for(const std::string& package, const RunSettings& settings) {
  const auto path = settings.environment.find("PATH");
  const auto search_path = path == settings.environment.end() ? std::nullopt : std::optional(path->second);
  auto pythons = settings.compilers;
  pythons.erase("host");
  pythons.erase("cuda");
  // These two run references, which matter only if no toolchain has a Python of its own.
  for (const char* name : {"reference", "python"}) {
    if (pythons.size() > 1) {
      pythons.erase(name);
    }
  }
  std::string python = default_python(search_path);
  if (pythons.contains(package)) {
    python = pythons.at(package);
  } else if (!pythons.empty()) {
    python = pythons.begin()->second;
  }
  return find_program(python, search_path).value_or(python);
}

std::vector<std::string> list_releases(const std::string& package, const ReleaseSource& source) {
  const std::string name = normal_name(package);
  auto versions = source.offline ? cached_versions(name, source) : pip_versions(python_of(source), name);
  if (versions.empty() && !source.offline) {
    throw UsageError(fmt::format("pip finds no release of {} with a wheel for {}", name, python_of(source)));
  }
  std::ranges::stable_sort(versions, {}, release_order);
  return versions;
}

bool is_newer_release(const std::string& a, const std::string& b) { return release_order(a) > release_order(b); }

InstalledRelease install_release(const std::string& package, const std::string& version, const ReleaseSource& source) {
  const std::string name = normal_name(package);
  if (!RE2::FullMatch(version, R"(\d[\w.+]*)")) {
    throw UsageError(fmt::format("'{}' is not a version", printable(version)));
  }
  const BuildCache cache(builds_folder(source), source.cache_bytes);
  const std::string folder_name = folder_prefix(name, source) + version;
  auto lease = cache.lease(folder_name);
  if (!lease) {
    throw std::runtime_error((builds_folder(source) / folder_name).string() + " is not kassay's: move it away");
  }
  const fs::path packages = lease->folder / "packages";
  const FileLock writing = FileLock::wait_for(cache.write_lock_file(folder_name));
  // The size is written last, so an install that was interrupted is made anew.
  if (!fs::exists(lease->folder / "size") || !fs::exists(packages)) {
    if (source.offline) {
      throw std::runtime_error(fmt::format("{} {} is not in {}", name, version, builds_folder(source).string()));
    }
    if (source.on_install) {
      source.on_install();
    }
    remove_own(lease->folder / "size");
    empty_scratch_folder(lease->folder);
    install_into(packages, name, version, python_of(source));
    BuildCache::record_size(*lease);
    cache.trim();
  }
  return {packages, std::make_shared<const Lease>(std::move(*lease))};
}

RunSettings with_release(RunSettings settings, const std::string& package, const InstalledRelease& release) {
  const std::string name = normal_name(package);
  if (is_cuda_compiler(name)) {
    const fs::path compiler = cuda_compiler_in(release.folder, name);
    settings.compilers["cuda"] = compiler;
    if (compiler.filename() == "nvcc") {
      settings.environment["CUDA_HOME"] = compiler.parent_path().parent_path();  // Where TileLang looks for it.
    }
    return settings;
  }
  const auto inherited = anchored_variable("PYTHONPATH", environment_value("PYTHONPATH").value_or(""));
  std::string& path = settings.environment.try_emplace("PYTHONPATH", inherited).first->second;
  path = release.folder.string() + (path.empty() ? "" : ":" + path);
  return settings;
}

}  // namespace kassay
