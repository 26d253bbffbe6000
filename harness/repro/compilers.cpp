#include "harness/repro/compilers.h"

#include <fmt/ranges.h>

#include "harness/support/locations.h"
#include "harness/support/text.h"
#include "harness/toolchains/cuda_toolkits.h"

namespace kassay {
namespace {

bool is_same_file(const std::optional<fs::path>& one, const std::optional<fs::path>& other) {
  std::error_code ignored;
  return one && other && fs::equivalent(*one, *other, ignored);
}

std::string version_line(const fs::path& compiler) {
  const auto answer = run_command({{compiler.string(), "--version"}}, 20);
  return answer.ending.succeeded() ? first_line(answer.output) : "";
}

std::optional<std::string> search_path_of(const RunSettings& settings) {
  const auto path = settings.environment.find("PATH");
  return path == settings.environment.end() ? std::nullopt : std::optional(path->second);
}

// One that is missing stays as it was named, so that run.sh says so and does not take another in its place.
std::string program_path(const std::string& chosen, const std::string& fallback, const RunSettings& settings) {
  return find_program(chosen.empty() ? fallback : chosen, search_path_of(settings)).value_or(chosen).string();
}

}  // namespace

std::optional<fs::path> find_nvcc(const std::string& chosen) {
  if (!chosen.empty() && !contains(fs::path(chosen).filename().string(), "nvrtc")) {
    return find_program(chosen);
  }
  for (auto folder = fs::path(chosen).parent_path(); folder.has_relative_path(); folder = folder.parent_path()) {
    if (auto nvcc = find_program((folder / "bin/nvcc").string())) {
      return nvcc;
    }
  }
  ContentHashes unused({});
  return usual_nvcc({.contents = unused});
}

CompilerVariable compiler_variable(const ToolchainDescriptor& toolchain, const RunSettings& settings) {
  const auto entry = settings.compilers.find(toolchain.name);
  const auto chosen = entry == settings.compilers.end() ? "" : entry->second;
  if (toolchain.language == Language::kPython) {
    return {"PYTHON", "python3", program_path(chosen, default_python(search_path_of(settings)), settings)};
  }
  if (toolchain.language == Language::kCudaCpp) {
    return {"NVCC", "nvcc", find_nvcc(chosen).value_or("").string()};
  }
  const fs::path path = program_path(chosen, "c++", settings);
  const bool is_on_path = is_same_file(path, find_program(path.filename().string()));
  return {"CXX", is_on_path ? path.filename().string() : "c++", path.string()};
}

Environment script_environment(const ToolchainDescriptor& toolchain, const RunSettings& settings) {
  Environment environment = settings.environment;
  const auto variable = compiler_variable(toolchain, settings);
  environment[variable.name] = variable.path;
  environment["EXTRA_FLAGS"] = environment["RUNNER"] = "";
  if (const auto runtime = pip_runtime_folder(variable.path)) {
    const auto inherited = environment_value("LIBRARY_PATH");
    environment.try_emplace("LIBRARY_PATH", runtime->string() + (inherited ? ":" + *inherited : ""));
  }
  // run.sh changes folder.
  if (const auto inherited = environment_value("PYTHONPATH")) {
    environment.try_emplace("PYTHONPATH", *inherited);
  }
  if (const auto search = environment.find("PYTHONPATH"); search != environment.end()) {
    std::vector<std::string> absolute;
    for (const auto& folder : split(search->second, ':')) {
      absolute.push_back(fs::absolute(folder.empty() ? "." : folder).string());
    }
    search->second = fmt::to_string(fmt::join(absolute, ":"));
  }
  return environment;
}

std::set<std::string> compiler_packages() {
  std::set<std::string> packages;
  for (const auto& toolchain : built_in_descriptors()) {
    packages.merge(toolchain.repro.value("packages", std::set<std::string>()));
  }
  return packages;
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
