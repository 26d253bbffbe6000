#include "harness/sweep/journal.h"

#include "harness/results/out_folder.h"
#include "harness/results/results_json.h"
#include "harness/support/text.h"

namespace kassay {
namespace {

constexpr int kJournalVersion = 1;

}  // namespace

Journal::Journal(const fs::path& out, bool resume) {
  OpenJournal opened = open_journal(out, resume);
  file_ = std::move(opened.file);
  for (auto& line : split(opened.text, '\n')) {
    if (const Json entry = Json::parse(line, nullptr, false);
        entry.is_object() && entry.value("version", Json()) == kJournalVersion) {
      lines_[plain_text(entry.value("key", Json()))] = std::move(line);
    }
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
