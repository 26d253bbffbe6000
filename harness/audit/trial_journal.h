#pragma once

#include <map>
#include <mutex>
#include <optional>

#include "harness/support/files.h"
#include "harness/support/json.h"

namespace kassay {

// Throws UsageError if an audit would replace a file in `out` that no audit wrote.
void check_audit_folder(const fs::path& out);

// Every trial's reply, so that none runs twice, and --resume goes on where an audit stopped. Thread-safe.
// audit.jsonl starts with {"audit_journal": 1, "key"}. Then come {"request", "reply"} and {"source", "hash"}.
class TrialJournal {
 public:
  // Earlier replies are kept if `resume`, and neither `key` nor any source has changed. Removes the earlier reports.
  TrialJournal(const fs::path& out, const std::string& key, bool resume);

  [[nodiscard]] std::optional<Json> find(const Json& request);
  // A reply that is not `lasting` is forgotten when this audit ends.
  void add(const Json& request, const Json& reply, bool lasting);
  void add_sources(const Json& files);

 private:
  // Why the lines cannot be used, or nothing.
  std::string load(const std::string& text, const std::string& header);
  void append(const Json& line);

  Descriptor file_;
  std::mutex mutex_;
  std::map<std::string, Json> replies_;
  std::map<std::string, std::string> sources_;
};

}  // namespace kassay
