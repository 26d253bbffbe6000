#include "harness/repro/compilers.h"

#include "harness/support/locations.h"
#include "harness/support/text.h"

namespace kassay {
namespace {

bool is_same_file(const std::optional<fs::path>& one, const std::optional<fs::path>& other) {
  std::error_code ignored;
  return one && other && fs::equivalent(*one, *other, ignored);
}

// A repro is built by nvcc even if NVRTC found the fault, so it takes the one from that library's toolkit.
std::optional<fs::path> nvcc_for(const std::string& chosen) {
  if (!chosen.empty() && !contains(fs::path(chosen).filename().string(), "nvrtc")) {
    return find_program(chosen);
  }
  for (auto folder = fs::path(chosen).parent_path(); folder.has_relative_path(); folder = folder.parent_path()) {
    if (auto nvcc = find_program((folder / "bin/nvcc").string())) {
      return nvcc;
    }
  }
  const auto on_path = find_program("nvcc");
  return on_path ? on_path : find_program(environment_value("CUDA_HOME").value_or("/usr/local/cuda") + "/bin/nvcc");
}

std::string version_line(const fs::path& compiler) {
  const auto answer = run_command({{compiler.string(), "--version"}}, 20);
  return answer.ending.succeeded() ? first_line(answer.output) : "";
}

}  // namespace

CompilerVariable compiler_variable(const std::string& toolchain, const RunSettings& settings) {
  CompilerVariable variable = toolchain == "host"   ? CompilerVariable{"CXX", "c++"}
                              : toolchain == "cuda" ? CompilerVariable{"NVCC", "nvcc"}
                                                    : CompilerVariable{"PYTHON", "python3"};
  const auto entry = settings.compilers.find(toolchain);
  const auto chosen = entry == settings.compilers.end() ? "" : entry->second;
  const auto search = settings.environment.find("PATH");
  const auto path =
      toolchain == "cuda"
          ? nvcc_for(chosen)
          : find_program(chosen.empty() ? variable.fallback : chosen,
                         search == settings.environment.end() ? std::nullopt : std::optional(search->second));
  if (path) {
    variable.path = path->string();
    if (toolchain == "host" && is_same_file(path, find_program(path->filename().string()))) {
      variable.fallback = path->filename().string();
    }
  } else if (toolchain != "cuda") {
    variable.path = chosen;  // So that run.sh says it is missing, and does not take another in its place.
  }
  return variable;
}

Environment script_environment(const std::string& toolchain, const RunSettings& settings) {
  Environment environment = settings.environment;
  const auto variable = compiler_variable(toolchain, settings);
  environment[variable.name] = variable.path;
  environment["EXTRA_FLAGS"] = environment["RUNNER"] = "";
  // run.sh changes folder.
  if (const auto inherited = environment_value("PYTHONPATH")) {
    environment.try_emplace("PYTHONPATH", *inherited);
  }
  if (const auto search = environment.find("PYTHONPATH"); search != environment.end()) {
    std::string absolute;
    for (const auto& folder : split(search->second, ':')) {
      absolute += (absolute.empty() ? "" : ":") + fs::absolute(folder.empty() ? "." : folder).string();
    }
    search->second = absolute;
  }
  return environment;
}

std::optional<HostCompiler> second_host_compiler(const std::string& own) {
  const auto own_path = find_program(own);
  const bool own_is_clang = own_path && contains(version_line(*own_path), "clang");
  const auto names = own_is_clang ? std::vector{"g++", "c++", "clang++"} : std::vector{"clang++", "g++", "c++"};
  for (const char* name : names) {
    const auto path = find_program(name);
    if (path && !is_same_file(path, own_path)) {
      if (auto version = version_line(*path); !version.empty()) {
        return HostCompiler{path->string(), std::move(version)};
      }
    }
  }
  return std::nullopt;
}

}  // namespace kassay
