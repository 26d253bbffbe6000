#pragma once

#include "harness/toolchains/toolchain.h"

namespace kassay {

// Of what a compile read, the files that are the user's. The rest belong to the compiler or the system, and so may
// differ between the machines and revisions that bundles, `merge` and `bisect` span. `own_folders` are kassay's.
Dependencies user_sources(const Invocation& invocation, const CompilerInfo& compiler, const Binary& binary,
                          const ToolchainSetup& setup, const std::vector<fs::path>& own_folders);

}  // namespace kassay
