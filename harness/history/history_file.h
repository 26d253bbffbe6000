#pragma once

#include <optional>
#include <string>

#include "harness/history/database.h"
#include "harness/history/past.h"

namespace kassay {

inline constexpr int kRecentRuns = 14;

// Every recorded run, in one SQLite file that any number of processes may use at once.
class HistoryFile {
 public:
  // Throws UsageError, and leaves the file as it is, if it is damaged, newer, or some other program's.
  explicit HistoryFile(const fs::path& file);

  // The last kRecentRuns runs of this run's series that share a suite with it, other than those on another GPU.
  [[nodiscard]] Past recent(const RunResults& run) const;
  void record(const RunResults& run) const;

  // What a nightly run found out about a finding, for the nights on which it is still there.
  [[nodiscard]] std::optional<std::string> recall(const std::string& key) const;
  void remember(const std::string& key, const std::string& json) const;

 private:
  [[nodiscard]] std::vector<std::int64_t> recent_run_ids(const RunResults& run) const;
  void load_run(std::int64_t id, const std::string& selection, Past& past) const;
  [[nodiscard]] std::int64_t insert_run(const RunResults& run) const;

  Database database_;
};

}  // namespace kassay
