#include "harness/support/folders.h"

#include <fstream>

#include "harness/support/interrupt.h"
#include "harness/support/text.h"

namespace kassay {
namespace {

fs::recursive_directory_iterator everything_under(const fs::path& folder) {
  std::error_code missing;
  return {folder, fs::directory_options::skip_permission_denied, missing};
}

bool file_holds(const fs::path& file, const std::string& text) {
  constexpr std::size_t kBlock = 1U << 16U;
  std::ifstream stream(file, std::ios::binary);
  std::string window;
  while (stream) {
    window.erase(0, window.size() - std::min(window.size(), text.size()));
    const auto kept = window.size();
    window.resize(kept + kBlock);
    window.resize(kept + stream.read(window.data() + kept, kBlock).gcount());
    if (contains(window, text)) {
      return true;
    }
  }
  return false;
}

}  // namespace

std::uint64_t bytes_under(const fs::path& folder, fs::file_time_type until) {
  std::uint64_t bytes = 0;
  for (const auto& entry : everything_under(folder)) {
    std::error_code vanished;
    if (entry.is_symlink() || !entry.is_regular_file() || entry.last_write_time(vanished) > until) {
      continue;
    }
    if (const auto size = entry.file_size(vanished); !vanished) {
      bytes += size;
    }
  }
  return bytes;
}

void copy_folder(const fs::path& from, const fs::path& to) {
  fs::create_directories(to);
  for (const auto& entry : everything_under(from)) {
    throw_if_interrupted();
    const fs::path copy = to / entry.path().lexically_relative(from);
    if (entry.is_symlink()) {
      fs::copy_symlink(entry, copy);
    } else if (entry.is_directory()) {
      fs::create_directory(copy);
    } else if (entry.is_regular_file()) {
      fs::copy_file(entry, copy);
      fs::last_write_time(copy, entry.last_write_time());
    }
  }
}

bool refers_to(const fs::path& folder, const fs::path& target) {
  for (const auto& entry : everything_under(folder)) {
    throw_if_interrupted();
    std::error_code broken;
    if (entry.is_symlink()) {
      if (contains(fs::weakly_canonical(entry, broken).string(), target.string())) {
        return true;
      }
    } else if (entry.is_regular_file() && file_holds(entry, target)) {
      return true;
    }
  }
  return false;
}

}  // namespace kassay
