#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "harness/support/files.h"

namespace kassay {

inline constexpr std::uint64_t kDefaultBuildCacheBytes = std::uint64_t{20} << 30U;

// A folder in the cache, which is not evicted while this lives.
struct Lease {
  std::string name;
  fs::path folder;
  FileLock lock;
};

// Named folders under a cap on their total size, shared by any number of processes:
//   NAME/        a scratch folder
//   NAME/size    its bytes in decimal; the file's time is that of the last use
//   locks/NAME.use, locks/NAME.write
class BuildCache {
 public:
  BuildCache(const fs::path& root, std::uint64_t most_bytes);

  // Makes the folder if it is missing. Nothing if the user has something of that name.
  [[nodiscard]] std::optional<Lease> lease(const std::string& name) const;
  [[nodiscard]] fs::path write_lock_file(const std::string& name) const;
  static void record_size(const Lease& lease);
  // Evicts what has gone unused longest. Leased folders stay, even over the cap.
  void trim() const;

 private:
  [[nodiscard]] fs::path use_lock_file(const std::string& name) const;
  [[nodiscard]] bool is_own(const std::string& name) const;

  fs::path root_;
  std::uint64_t most_bytes_;
};

// NAME/build.json, written last: a folder without it holds no build.
struct BuildRecord {
  std::string failure;
  std::string search;  // That it failed in.
  bool search_ended = false;
  std::string workspace;      // The name of the one that the compiler refers to, if it does.
  std::int64_t finished = 0;  // In the ticks of file times.
  std::uint64_t bytes = 0;    // Of the prefix and the tree.
};

// Nothing if it is missing, damaged or of another format.
std::optional<BuildRecord> read_build_record(const fs::path& folder);
void write_build_record(const fs::path& folder, const BuildRecord& record);

}  // namespace kassay
