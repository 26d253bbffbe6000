#include "harness/support/removal.h"

#include <fcntl.h>
#include <re2/re2.h>

#include <array>
#include <fstream>
#include <vector>

namespace kassay {
namespace {

constexpr std::size_t kMarkerOpeningBytes = 1024;

fs::path tag_of(const fs::path& folder) { return folder / (".kassay-scratch-" + folder.filename().string()); }

fs::file_type type_of(const fs::path& path) {
  std::error_code unreadable;
  return fs::symlink_status(path, unreadable).type();
}

// Whether a folder above `path` passes `test`, with neither a link nor ".." on the way down from it.
template <typename Test>
bool lies_under(const fs::path& path, const Test& test) {
  for (fs::path inner = path; inner.has_relative_path() && inner.filename() != ".."; inner = inner.parent_path()) {
    if (test(inner.parent_path())) {
      return true;
    }
    if (type_of(inner.parent_path()) == fs::file_type::symlink) {
      return false;
    }
  }
  return false;
}

// Some build tools leave read-only folders.
void remove_tree(const fs::path& path) {
  std::error_code refused;
  fs::remove_all(path, refused);
  if (!refused) {
    return;
  }
  if (type_of(path) == fs::file_type::directory) {
    fs::permissions(path, fs::perms::owner_all, fs::perm_options::add);
    for (const auto& entry : fs::recursive_directory_iterator(path)) {
      if (type_of(entry) == fs::file_type::directory) {
        fs::permissions(entry, fs::perms::owner_all, fs::perm_options::add);
      }
    }
  }
  fs::remove_all(path);
}

}  // namespace

std::optional<Marker> Marker::find(const fs::path& file, const std::string& opening) {
  if (type_of(file) != fs::file_type::regular) {
    return std::nullopt;
  }
  std::array<char, kMarkerOpeningBytes> bytes{};
  std::ifstream stream(file, std::ios::binary);
  stream.read(bytes.data(), bytes.size());
  re2::StringPiece start(bytes.data(), stream.gcount());
  if (!RE2::Consume(&start, RE2(opening, RE2::Latin1))) {
    return std::nullopt;
  }
  return Marker(fs::absolute(file).parent_path());
}

bool remove_own(const fs::path& path, const std::optional<Marker>& marker) {
  const fs::path target = fs::absolute(path);
  const fs::file_type type = type_of(target);
  if (type == fs::file_type::not_found) {
    return true;
  }
  if (marker) {
    const bool is_single = type == fs::file_type::regular || (type == fs::file_type::directory && fs::is_empty(target));
    if (!is_single || !lies_under(target, [&](const fs::path& folder) { return folder == marker->folder(); })) {
      return false;
    }
  } else if (is_scratch_folder(target)) {
    // The tag goes last, so that a folder half removed is still known.
    empty_scratch_folder(target);
  } else if (!lies_under(target, is_scratch_folder)) {
    return false;
  }
  remove_tree(target);
  return true;
}

bool is_scratch_folder(const fs::path& folder) {
  return type_of(folder) == fs::file_type::directory && type_of(tag_of(folder)) == fs::file_type::regular;
}

bool is_scratch_tag(const fs::path& file) { return file == tag_of(file.parent_path()); }

void tag_as_scratch(const fs::path& folder) {
  if (is_scratch_folder(folder)) {
    return;
  }
  fs::create_directories(folder);
  if (!Descriptor(open(tag_of(folder).c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0666))) {
    throw_errno("cannot write in " + folder.string());
  }
}

void empty_scratch_folder(const fs::path& folder) {
  if (!is_scratch_folder(folder)) {
    throw std::runtime_error(folder.string() + " is not a scratch folder of kassay's, and was left as it is");
  }
  for (const fs::path& entry : std::vector<fs::path>(fs::directory_iterator(folder), {})) {
    if (!is_scratch_tag(entry)) {
      remove_own(entry);
    }
  }
}

}  // namespace kassay
