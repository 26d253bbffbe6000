#pragma once

#include <string>
#include <vector>

#include "harness/repro/numbers.h"

namespace kassay {

// The text of `files`, in order, with the local headers that they include: those beside the including file or in
// `folders`. Headers are pasted in, unless `copied` is set or that could change their meaning or bury the kernel.
// Then they go into `beside`, under names of their own.
std::string with_local_headers(const std::vector<fs::path>& files, const std::vector<fs::path>& folders, bool copied,
                               ReproFiles& beside);

}  // namespace kassay
