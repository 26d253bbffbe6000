#include "harness/releases/build_cache.h"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "harness/results/json_fields.h"
#include "harness/support/folders.h"
#include "harness/support/removal.h"

namespace kassay {
namespace {

constexpr int kBuildRecordVersion = 1;

void build_record_fields(auto& record, const auto& field) {
  field("failure", record.failure);
  field("search", record.search);
  field("search_ended", record.search_ended);
  field("workspace", record.workspace);
  field("finished", record.finished);
  field("bytes", record.bytes);
}

struct CachedFolder {
  fs::path folder;
  fs::file_time_type used;  // The earliest time there is, if it was never finished.
  std::uint64_t bytes = 0;
};

// Without locks, two searches could build in one folder and blame a commit for the mixture.
FileLock share_or_explain(const fs::path& file) {
  try {
    return FileLock::share(file);
  } catch (const std::system_error& error) {
    throw std::runtime_error(
        fmt::format("{}. Builds need a --cache that can be written, on a file system with flock", error.what()));
  }
}

}  // namespace

BuildCache::BuildCache(const fs::path& root, std::uint64_t most_bytes) : most_bytes_(most_bytes) {
  fs::create_directories(root);
  root_ = fs::canonical(root);
}

fs::path BuildCache::use_lock_file(const std::string& name) const { return root_ / "locks" / (name + ".use"); }
fs::path BuildCache::write_lock_file(const std::string& name) const { return root_ / "locks" / (name + ".write"); }

// The cache may have been pointed at a folder that has builds of the user's own. Release 0.1.0 left no tags: its
// folders are known by the lock under which it wrote each one, together with what it wrote.
bool BuildCache::is_own(const std::string& name) const {
  const fs::path folder = root_ / name;
  if (is_scratch_folder(folder)) {
    return true;
  }
  if (!fs::is_directory(fs::symlink_status(folder)) || !fs::exists(write_lock_file(name))) {
    return false;
  }
  return fs::exists(folder / "size") || fs::exists(folder / "prefix") ||
         (name.starts_with("work-") && fs::exists(folder / "src"));
}

std::optional<Lease> BuildCache::lease(const std::string& name) const {
  Lease lease{name, root_ / name, share_or_explain(use_lock_file(name))};
  const auto status = fs::symlink_status(lease.folder);
  const bool is_free = !fs::exists(status) || (fs::is_directory(status) && fs::is_empty(lease.folder));
  if (!is_free && !is_own(name)) {
    return std::nullopt;
  }
  tag_as_scratch(lease.folder);
  std::error_code missing;
  fs::last_write_time(lease.folder / "size", fs::file_time_type::clock::now(), missing);
  return lease;
}

void BuildCache::record_size(const Lease& lease) {
  write_file(lease.folder / "size", std::to_string(bytes_under(lease.folder)));
}

void BuildCache::trim() const {
  std::vector<CachedFolder> folders;
  std::uint64_t total = 0;
  for (const auto& entry : fs::directory_iterator(root_)) {
    if (is_own(entry.path().filename())) {
      std::error_code missing;
      const auto size = read_file_if_present(entry.path() / "size").value_or("");
      folders.push_back(
          {entry, fs::last_write_time(entry.path() / "size", missing), std::strtoull(size.c_str(), nullptr, 10)});
      total += folders.back().bytes;
    }
  }
  std::ranges::sort(folders, {}, &CachedFolder::used);
  for (const auto& [folder, used, bytes] : folders) {
    if (total <= most_bytes_ && used != fs::file_time_type::min()) {
      break;
    }
    if (const auto lock = FileLock::try_for(use_lock_file(folder.filename()))) {
      tag_as_scratch(folder);
      // The records go first, so that a folder half removed is not taken for a whole one.
      for (const char* record : {"build.json", "manifest.json", "size"}) {
        remove_own(folder / record);
      }
      remove_own(folder);
      total -= bytes;
    }
  }
}

std::optional<BuildRecord> read_build_record(const fs::path& folder) {
  try {
    const Json json = Json::parse(read_file_if_present(folder / "build.json").value_or(""));
    BuildRecord record;
    build_record_fields(record, FieldReader{json});
    return json.at("version") == kBuildRecordVersion ? std::optional(record) : std::nullopt;
  } catch (const Json::exception&) {
    return std::nullopt;
  }
}

void write_build_record(const fs::path& folder, const BuildRecord& record) {
  Json json{{"version", kBuildRecordVersion}};
  build_record_fields(record, FieldWriter{json});
  write_file(folder / "build.json", dump_json(json));
}

}  // namespace kassay
