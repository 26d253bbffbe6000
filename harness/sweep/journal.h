#pragma once

#include <unordered_map>

#include "harness/dependencies/contents.h"
#include "harness/results/results.h"

namespace kassay {

// OUT/journal.jsonl: a line for each finished variant, written as it ends, from which --resume continues.
// A line is {"version": 1, "key": ..., "depends": {file: hash}, "result": {...}}; one that is cut short is skipped.
class Journal {
 public:
  // Throws UsageError if the folder cannot be written, or another run is writing to it.
  Journal(const fs::path& out, bool resume);

  // `key` covers everything that the verdict depends on, but for the files in `depends`.
  [[nodiscard]] std::optional<VariantResult> find(const std::string& key, ContentHashes& contents) const;
  void append(const std::string& key, const std::map<std::string, std::string>& depends, const VariantResult& result);

 private:
  Descriptor file_;
  std::mutex mutex_;
  std::unordered_map<std::string, std::string> lines_;
};

}  // namespace kassay
