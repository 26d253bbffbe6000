#include "harness/git/export.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>
#include <set>

#include "harness/support/interrupt.h"
#include "harness/support/removal.h"
#include "harness/support/text.h"

namespace kassay {
namespace {

// Changes when a build edits the file, which must then be written again.
std::string stamp_of(const TreeEntry& entry, const fs::path& file) {
  struct stat status{};
  if (lstat(file.c_str(), &status) != 0) {
    return "";
  }
  return fmt::format("{} {} {:o} {} {}.{}", entry.object, static_cast<int>(entry.kind), status.st_mode, status.st_size,
                     status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
}

void remove_exported(const fs::path& file) {
  remove_own(file);
  // Python trusts its byte code if the source's size and time in whole seconds are unchanged.
  if (file.extension() == ".py") {
    remove_own(file.parent_path() / "__pycache__");
  }
}

bool passes_through_link(const fs::path& root, const fs::path& path) {
  fs::path folder = root;
  return std::ranges::any_of(path.parent_path(), [&](const fs::path& part) { return fs::is_symlink(folder /= part); });
}

void remove_stale(const fs::path& root, const fs::path& path) {
  if (passes_through_link(root, path) || !fs::is_directory((root / path).parent_path())) {
    return;
  }
  remove_exported(root / path);
  for (auto folder = path.parent_path(); !folder.empty() && fs::is_empty(root / folder);
       folder = folder.parent_path()) {
    remove_own(root / folder);
  }
}

// Replaces a link or a file that is in the way, so that nothing is written outside the root.
void make_real_folders(const fs::path& root, const fs::path& path) {
  fs::path folder = root;
  for (const auto& part : path) {
    folder /= part;
    if (!fs::is_directory(fs::symlink_status(folder))) {
      remove_own(folder);
      fs::create_directory(folder);
    }
  }
}

// Always a new file, since a build may have installed the old one by a hard link.
void write_entry(const SourceFile& source, const fs::path& file) {
  const std::string contents = source.repository->blob(source.entry.object);
  remove_exported(file);
  if (source.entry.kind == EntryKind::kLink) {
    fs::create_symlink(contents, file);
    return;
  }
  const mode_t mode = source.entry.kind == EntryKind::kExecutable ? 0777 : 0666;
  const Descriptor descriptor(open(file.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode));
  if (!descriptor) {
    throw_errno("cannot write " + file.string());
  }
  write_all(descriptor.get(), contents, file.string());
}

}  // namespace

Manifest export_files(const std::vector<SourceFile>& files, const fs::path& folder, const Manifest& previous) {
  fs::create_directories(folder);
  std::set<std::string_view> wanted;
  for (const auto& file : files) {
    if (file.entry.kind != EntryKind::kSubmodule) {
      wanted.insert(file.entry.path);
    }
  }
  for (const auto& [path, stamp] : previous) {
    if (!wanted.contains(path)) {
      remove_stale(folder, path);
    }
  }
  Manifest manifest;
  for (const auto& file : files) {
    throw_if_interrupted();
    const TreeEntry& entry = file.entry;
    if (entry.kind == EntryKind::kSubmodule) {
      make_real_folders(folder, entry.path);
      continue;
    }
    make_real_folders(folder, fs::path(entry.path).parent_path());
    const auto before = previous.find(entry.path);
    if (before == previous.end() || before->second != stamp_of(entry, folder / entry.path)) {
      write_entry(file, folder / entry.path);
    }
    manifest[entry.path] = stamp_of(entry, folder / entry.path);
  }
  return manifest;
}

bool uses_lfs(const std::vector<SourceFile>& files) {
  return std::ranges::any_of(files, [](const SourceFile& file) {
    return file.entry.kind == EntryKind::kFile && file.entry.path.ends_with(".gitattributes") &&
           contains(file.repository->blob(file.entry.object), "filter=lfs");
  });
}

}  // namespace kassay
