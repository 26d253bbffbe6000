#pragma once

#include "harness/repro/recorded_fault.h"

namespace kassay {

// Results may come from another machine, and then hold its paths.

// Sets `suite_file` to where the suite is here: among `chosen`, where a bundle took it from, or where the run found it.
// Throws UsageError if `chosen` cannot be read.
void find_suite_here(RecordedFault& recorded, const SuiteInfo& suite, const std::vector<std::string>& chosen,
                     bool is_bundled);

// A bundle's labels are an axis of its run. This leaves the variants of the last label that fails, as if no other had
// been run. Returns a compiler under which the first failure passes, if there is one.
std::optional<CompilerInfo> keep_one_label(RecordedFault& recorded, const std::vector<CompilerInfo>& compilers);

// The compiler that made a bundle's binaries, as a user would choose it. Chooses nothing if it is not on this machine.
ReproOptions::Compiler choice_of_bundled(const CompilerInfo& compiler);

}  // namespace kassay
