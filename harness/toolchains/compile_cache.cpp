#include "harness/toolchains/compile_cache.h"

#include <re2/re2.h>

#include <algorithm>
#include "harness/support/removal.h"

namespace kassay {
namespace {

// The cache may have been pointed at a folder that has binaries of the user's own, even under names like an entry's.
void evict(const fs::path& file) {
  const bool is_draft = file.filename().string().starts_with(".draft-");
  try {
    if (const auto marker = Marker::find(file, is_draft ? "" : "kassay-binary ")) {
      remove_own(file, marker);
    }
  } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch)
    // In a shared cache it may be another user's.
  }
}

}  // namespace

std::optional<Binary> CompileCache::find(const std::string& key) {
  const auto bytes = read_file_if_present(file_for(key));
  if (!bytes) {
    return std::nullopt;
  }
  try {
    Binary binary = parse_binary(*bytes);
    if (!binary.depends.hold(contents_)) {
      return std::nullopt;
    }
    std::error_code ignored;
    fs::last_write_time(file_for(key), fs::file_time_type::clock::now(), ignored);
    return binary;
  } catch (const std::runtime_error&) {
    return std::nullopt;
  }
}

void CompileCache::store(const std::string& key, const Binary& binary) {
  if (!binary.depends.complete || binary.failure == Verdict::kError || binary.failure == Verdict::kTimeout) {
    return;
  }
  const std::string bytes = serialise(binary);
  stored_bytes_ += try_write_file(file_for(key), bytes) ? bytes.size() : 0;
  if (stored_bytes_ > most_bytes_ / 8) {
    trim();
  }
}

void CompileCache::trim() {
  if (stored_bytes_.exchange(0) == 0) {
    return;
  }
  struct Entry {
    fs::file_time_type used;
    std::uint64_t bytes;
    fs::path file;
  };
  // Drafts that a killed run left behind are entries too, and age out like the others.
  static const RE2 kOwnName(R"([0-9a-f]{32}|\.draft-[0-9a-f]+-[0-9a-f]+-\d+)", RE2::Latin1);
  std::vector<Entry> entries;
  std::error_code failure;
  for (auto entry = fs::recursive_directory_iterator(folder_, failure); entry != fs::end(entry);
       entry.increment(failure)) {
    const bool is_entry = entry.depth() == 1 && RE2::FullMatch(entry->path().filename().string(), kOwnName);
    if (const auto bytes = entry->file_size(failure); !failure && is_entry) {
      entries.push_back({entry->last_write_time(failure), bytes, entry->path()});
    }
  }
  std::ranges::sort(entries, std::greater(), &Entry::used);
  std::uint64_t kept = 0;
  for (const auto& entry : entries) {
    kept += entry.bytes;
    if (kept > most_bytes_) {
      evict(entry.file);
    }
  }
}

}  // namespace kassay
