#include "harness/sweep/journal.h"

#include <fcntl.h>

#include "harness/results/results_json.h"
#include "harness/support/error.h"
#include "harness/support/text.h"

namespace kassay {
namespace {

constexpr int kJournalVersion = 1;

}  // namespace

Journal::Journal(const fs::path& out, bool resume) {
  const fs::path path = out / "journal.jsonl";
  try {
    const bool used_before = fs::exists(path);
    lock_ = FileLock::try_for(path);
    if (!lock_) {
      throw UsageError(out.string() + ": another run is writing to this folder");
    }
    if (used_before && !resume) {
      fs::remove_all(out / "artifacts");
    }
    const std::string text = resume ? read_file(path) : "";
    for (auto& line : split(text, '\n')) {
      if (const Json entry = Json::parse(line, nullptr, false);
          entry.is_object() && entry.value("version", Json()) == kJournalVersion) {
        lines_[plain_text(entry.value("key", Json()))] = std::move(line);
      }
    }
    file_ = Descriptor(open(path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC | (resume ? 0 : O_TRUNC)));
    write_all(file_.get(), text.empty() || text.ends_with('\n') ? "" : "\n", path);
  } catch (const std::system_error& error) {
    throw UsageError(out.string() + ": cannot use this folder for results: " + error.code().message());
  }
}

std::optional<VariantResult> Journal::find(const std::string& key, ContentHashes& contents) const {
  const auto found = lines_.find(key);
  if (found == lines_.end()) {
    return std::nullopt;
  }
  try {
    const Json entry = Json::parse(found->second);
    for (const auto& dependency : entry.at("depends").items()) {
      if (dependency.value() != contents.of(dependency.key())) {
        return std::nullopt;
      }
    }
    return entry.at("result").get<VariantResult>();
  } catch (const std::exception&) {
    return std::nullopt;
  }
}

void Journal::append(const std::string& key, const std::map<std::string, std::string>& depends,
                     const VariantResult& result) {
  const std::string line =
      dump_json({{"version", kJournalVersion}, {"key", key}, {"depends", depends}, {"result", result}}) + "\n";
  const std::lock_guard lock(mutex_);
  write_all(file_.get(), line, "the journal");
}

}  // namespace kassay
