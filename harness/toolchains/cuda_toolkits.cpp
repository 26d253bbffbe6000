#include "harness/toolchains/cuda_toolkits.h"

#include "harness/support/locations.h"
#include "harness/support/text.h"

namespace kassay {
namespace {

// NVIDIA's wheels in $KASSAY_PYTHON. Those of CUDA 13 share a folder. Those of CUDA 12 have one each, and no nvcc.
std::vector<fs::path> pip_toolkits(const ToolchainSetup& setup) {
  if (!environment_value("KASSAY_PYTHON")) {
    return {};
  }
  const auto search_path = setup.variable("PATH");
  const auto python = find_program(default_python(search_path), search_path);
  if (!python) {
    return {};
  }
  const Command list_folders{{*python, "-c", "import sys; print(*sys.path, sep='\\n')"}, setup.child_environment()};
  std::vector<fs::path> roots;
  for (const fs::path folder : split(run_command(list_folders, setup.question_seconds).output, '\n')) {
    // The current folder is on the path of `python -c`, as an empty name.
    if (folder.is_absolute()) {
      roots.insert(roots.end(), {folder / "nvidia/cu13", folder / "nvidia/cuda_nvrtc"});
    }
  }
  std::erase_if(roots, [](const fs::path& root) {
    std::error_code ignored;
    return !fs::is_directory(root, ignored);
  });
  return roots;
}

}  // namespace

std::vector<std::string> nvrtc_candidates(const ToolchainSetup& setup) {
  std::vector<fs::path> roots;
  for (const char* variable : {"CUDA_HOME", "CUDA_PATH"}) {
    if (const auto root = setup.variable(variable)) {
      roots.emplace_back(*root);
    }
  }
  if (const auto nvcc = find_program("nvcc", setup.variable("PATH"))) {
    roots.push_back(fs::canonical(*nvcc).parent_path().parent_path());
  }
  std::ranges::copy(pip_toolkits(setup), std::back_inserter(roots));
  roots.emplace_back("/usr/local/cuda");
  std::vector<fs::path> folders;
  for (const auto& root : roots) {
    folders.insert(folders.end(), {root / "lib64", root / "lib"});
  }
  folders.emplace_back("");  // The loader's own search.
  std::vector<std::string> candidates;
  for (const auto& folder : folders) {
    for (const char* name : {"libnvrtc.so", "libnvrtc.so.13", "libnvrtc.so.12"}) {
      candidates.push_back(folder / name);
    }
  }
  return candidates;
}

std::optional<fs::path> usual_nvcc(const ToolchainSetup& setup) {
  if (auto on_path = find_program("nvcc", setup.variable("PATH"))) {
    return on_path;
  }
  std::vector<fs::path> roots = pip_toolkits(setup);
  if (const auto home = setup.variable("CUDA_HOME")) {
    roots.emplace(roots.begin(), *home);
  } else {
    roots.emplace_back("/usr/local/cuda");
  }
  for (const auto& root : roots) {
    if (auto nvcc = find_program(root / "bin/nvcc")) {
      return nvcc;
    }
  }
  return std::nullopt;
}

std::optional<fs::path> pip_runtime_folder(const fs::path& nvcc) {
  const fs::path root = nvcc.parent_path().parent_path();
  return root.parent_path().filename() == "nvidia" ? std::optional(root / "lib") : std::nullopt;
}

}  // namespace kassay
