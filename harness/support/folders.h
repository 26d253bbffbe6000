#pragma once

#include <cstdint>

#include "harness/support/files.h"

namespace kassay {

// Of the regular files under a folder that were last written no later than `until`. Links are not followed.
std::uint64_t bytes_under(const fs::path& folder, fs::file_time_type until = fs::file_time_type::max());
// Keeps links, modes and times, and skips sockets and pipes.
void copy_folder(const fs::path& from, const fs::path& to);
// Whether a file under `folder` holds the path `target`, or a link there leads into it.
bool refers_to(const fs::path& folder, const fs::path& target);

}  // namespace kassay
