#include "harness/bisect/workspace.h"

#include <nlohmann/json.hpp>
#include <set>

#include "harness/support/removal.h"

namespace kassay {
namespace {

constexpr int kManifestVersion = 1;

// Not Json, whose ordered objects take quadratic time on the files of a large tree.
using ManifestJson = nlohmann::json;

std::optional<Manifest> read_manifest(const fs::path& file) {
  try {
    const auto json = ManifestJson::parse(read_file_if_present(file).value_or(""));
    return json.at("version") == kManifestVersion ? std::optional(json.at("files").get<Manifest>()) : std::nullopt;
  } catch (const ManifestJson::exception&) {
    return std::nullopt;
  }
}

// All but the workspace's own entries.
void move_entries(const fs::path& from, const fs::path& to) {
  static const std::set<fs::path> kOwn{"src", "parked", "hidden", "manifest.json", "size"};
  fs::create_directories(to);
  for (const fs::path& entry : std::vector<fs::path>(fs::directory_iterator(from), {})) {
    if (!kOwn.contains(entry.filename()) && !is_scratch_tag(entry)) {
      remove_own(to / entry.filename());
      fs::rename(entry, to / entry.filename());
    }
  }
}

}  // namespace

std::optional<Workspace> Workspace::try_take(const BuildCache& cache, const std::string& name) {
  auto lease = cache.lease(name);
  if (!lease) {
    return std::nullopt;
  }
  auto lock = FileLock::try_for(cache.write_lock_file(name));
  if (!lock) {
    return std::nullopt;
  }
  return Workspace(std::move(*lease), std::move(*lock));
}

void Workspace::begin_build(const std::vector<SourceFile>& files, bool clean) {
  const fs::path parked = lease_.folder / "parked";
  const fs::path hidden = lease_.folder / "hidden";
  const auto previous = clean ? std::nullopt : read_manifest(lease_.folder / "manifest.json");
  remove_own(lease_.folder / "manifest.json");
  if (!previous) {
    empty_scratch_folder(lease_.folder);
  }
  if (fs::is_symlink(source())) {
    remove_own(source());
  }
  if (fs::exists(parked)) {
    fs::rename(parked, source());
  }
  if (fs::exists(hidden)) {
    move_entries(hidden, lease_.folder);
  }
  manifest_ = export_files(files, source(), previous.value_or(Manifest()));
}

void Workspace::end_build() {
  try {
    write_file(lease_.folder / "manifest.json",
               ManifestJson{{"version", kManifestVersion}, {"files", manifest_}}.dump());
  } catch (const ManifestJson::type_error&) {  // NOLINT(bugprone-empty-catch)
    // A file's name is not UTF-8. With no manifest, the next build starts afresh.
  }
  BuildCache::record_size(lease_);
}

void Workspace::link_source_to(const fs::path& copy) {
  if (fs::is_directory(fs::symlink_status(source()))) {
    fs::rename(source(), lease_.folder / "parked");
  }
  move_entries(lease_.folder, lease_.folder / "hidden");
  remove_own(source());
  fs::create_directory_symlink(copy, source());
}

}  // namespace kassay
