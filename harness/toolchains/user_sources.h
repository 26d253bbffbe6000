#pragma once

#include "harness/toolchains/toolchain.h"

namespace kassay {

// Of what a compile read, the files that are the user's. The rest belong to the compiler or the system, and so may
// differ between the machines and revisions that bundles, `merge` and `bisect` span. `own_folders` are kassay's.
Dependencies user_sources(const Invocation& invocation, const CompilerInfo& compiler, const Binary& binary,
                          const ToolchainSetup& setup, const std::vector<fs::path>& own_folders);

// If so, a launch runs whatever the loader then finds under that library's name, and what that needs in turn.
bool has_shared_library(const Dependencies& sources);

// The values of the variables that say where headers, libraries and modules are found.
std::string inherited_search_paths();

}  // namespace kassay
