#pragma once

#include <string>

#include "harness/git/handles.h"
#include "harness/support/files.h"

namespace kassay {

// libgit2's own messages seldom name the cause. These give the cause and the fix, for the call that just failed.
std::string explain_failed_open(const fs::path& folder, int code);
std::string explain_failed_read(git_repository* repository, const std::string& what);

}  // namespace kassay
