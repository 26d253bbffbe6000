#pragma once

#include <set>
#include <unordered_map>

#include "harness/dependencies/contents.h"
#include "harness/results/results.h"

namespace kassay {

// OUT/journal.jsonl: a line for each finished variant, written as it ends, from which --resume continues.
//   {"version": 2, "key": KEY, "depends": [LIST, ...], "result": {...}}
//   {"version": 2, "key": LIST, "files": {file: hash}}     before the first result that names it
// Many results share a long list of files, which is why it stands apart. A result with no "depends" is never reused.
// Nor is one of version 1, whose list was not whole. A line that is cut short is skipped.
class Journal {
 public:
  struct Entry {
    VariantResult result;
    std::vector<Dependencies> depends;
  };

  // Throws UsageError if the folder cannot be written, or another run is writing to it.
  Journal(const fs::path& out, bool resume);

  // `key` covers everything that the verdict depends on, but for the files in `depends`.
  [[nodiscard]] std::optional<Entry> find(const std::string& key, ContentHashes& contents) const;
  void append(const std::string& key, const Entry& entry);

 private:
  Descriptor file_;
  std::unordered_map<std::string, std::string> earlier_lines_;
  std::mutex mutex_;
  std::set<std::string> written_lists_;
};

}  // namespace kassay
