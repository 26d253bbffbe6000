#pragma once

#include <map>
#include <string>
#include <vector>

#include "harness/git/superproject.h"

namespace kassay {

// By path: what was written, and the size and time that it then had on disk.
using Manifest = std::map<std::string, std::string>;

// Makes `folder` hold `files`, given what the last export left there. A file that is already right keeps its time, so
// that builds stay incremental, and files that no export wrote are left alone. This reads objects itself because
// libgit2's checkout rewrites the user's index and skips submodules. `folder` must lie in a scratch folder.
Manifest export_files(const std::vector<SourceFile>& files, const fs::path& folder, const Manifest& previous = {});

// Git LFS files come out as their pointers.
bool uses_lfs(const std::vector<SourceFile>& files);

}  // namespace kassay
