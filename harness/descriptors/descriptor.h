#pragma once

#include <map>
#include <string>
#include <vector>

#include "harness/support/files.h"
#include "harness/support/json.h"

namespace kassay {

enum class Language { kHostCpp, kCudaCpp, kPython };

// Keys and values as under a suite's `precision`, and `shortcut`, whose values are in resolve_precision.cpp.
using PrecisionSettings = std::map<std::string, std::string>;

// A default, which holds where all its conditions do. The patterns are RE2's, and an empty one always matches.
struct PrecisionRule {
  bool on_gpu = false;
  bool fp8_operands = false;       // At least two inputs are fp8 tensors.
  std::vector<std::string> archs;  // Such as "sm_90", which covers sm_90a. Empty: any.
  std::string flags;               // Matches one of the flags, or an option written as NAME=VALUE.
  std::string source;              // Matches the text of the kernel's files.
  PrecisionSettings set;
};

// What is known of a toolchain without starting it. That of a Python toolchain is the toolchain.json in its folder.
struct ToolchainDescriptor {
  std::string name;
  Language language = Language::kPython;
  std::string package;                     // The Python package with its `adapter` and `repro` modules, if it has one.
  fs::path starter;                        // The folder that `kassay init` copies. It need not exist.
  std::vector<std::string> required_keys;  // Under `kernel`, unless a `call` or `launcher` does the launching.
  std::vector<std::string> refused_keys;
  bool entry_is_wrapper = false;         // An `entry` takes tensors of any layout, as a `call` does.
  bool compiles_per_shape = false;       // An `entry` is made anew for each variant, so it meets only one shape.
  bool plans_in_runtime = false;         // Compiling an `entry` in `run` mode gives a plan too.
  std::vector<PrecisionRule> precision;  // Later ones win.
  Json repro = Json::object();           // What repros and their reports need to know.
};

// Host, CUDA, and then the Python toolchains by name.
const std::vector<ToolchainDescriptor>& built_in_descriptors();
std::vector<std::string> toolchain_names();
// Null if no built-in toolchain has this name.
const ToolchainDescriptor* find_descriptor(const std::string& name);

const ToolchainDescriptor& host_descriptor();
// For a user's own adapter, whatever its file is called.
const ToolchainDescriptor& adapter_descriptor();

}  // namespace kassay
