#pragma once

#include <map>
#include <string>
#include <vector>

#include "harness/support/files.h"
#include "harness/support/json.h"

namespace kassay {

enum class Language { kHostCpp, kCudaCpp, kPython };

// Keys and values as under a suite's `precision`.
using PrecisionSettings = std::map<std::string, std::string>;

struct PrecisionRule {
  bool on_gpu = false;  // Only there.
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
  std::vector<PrecisionRule> precision;  // Later ones win.
  Json repro = Json::object();           // What repros and their reports need to know.

  [[nodiscard]] PrecisionSettings default_precision(bool on_gpu) const;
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
