#pragma once

#include <optional>
#include <set>
#include <string>

#include "harness/support/process.h"
#include "harness/sweep/session.h"

namespace kassay {

// How run.sh is told of a toolchain's compiler.
struct CompilerVariable {
  std::string name;      // CXX, NVCC or PYTHON.
  std::string fallback;  // A bare program name, for when that is unset.
  std::string path;      // The one that the settings mean. Empty if this machine has none.
};

CompilerVariable compiler_variable(const ToolchainDescriptor& toolchain, const RunSettings& settings);
// The variables under which run.sh uses the compiler of `settings`.
Environment script_environment(const ToolchainDescriptor& toolchain, const RunSettings& settings);

// `chosen` is --compiler's choice, or empty. For an NVRTC library, this is the nvcc of its toolkit.
std::optional<fs::path> find_nvcc(const std::string& chosen);

// The Python packages that the built-in toolchains' compilers consist of.
std::set<std::string> compiler_packages();

struct HostCompiler {
  std::string path;
  std::string version;
};

// A C++ compiler on the PATH that is not the same file as `own`, of another family if there is one.
std::optional<HostCompiler> second_host_compiler(const std::string& own);

}  // namespace kassay
