#include "harness/sweep/journal.h"

#include "harness/results/out_folder.h"
#include "harness/results/results_json.h"
#include "harness/support/text.h"

namespace kassay {
namespace {

constexpr int kJournalVersion = 2;

}  // namespace

Journal::Journal(const fs::path& out, bool resume) {
  OpenJournal opened = open_journal(out, resume);
  file_ = std::move(opened.file);
  for (auto& line : split(opened.text, '\n')) {
    if (const Json entry = Json::parse(line, nullptr, false);
        entry.is_object() && entry.value("version", Json()) == kJournalVersion) {
      earlier_lines_[plain_text(entry.value("key", Json()))] = std::move(line);
    }
  }
}

std::optional<Journal::Entry> Journal::find(const std::string& key, ContentHashes& contents) const {
  if (!earlier_lines_.contains(key)) {
    return std::nullopt;
  }
  try {
    const Json line = Json::parse(earlier_lines_.at(key));
    Entry entry{.result = line.at("result")};
    for (const auto& list : line.at("depends")) {
      // An ordered object takes quadratic time to read.
      const auto files = nlohmann::json::parse(earlier_lines_.at(list)).at("files");
      if (!entry.depends.emplace_back(Dependencies{files, true}).hold(contents)) {
        return std::nullopt;
      }
    }
    return entry;
  } catch (const std::exception&) {
    return std::nullopt;
  }
}

void Journal::append(const std::string& key, const Entry& entry) {
  Json line{{"version", kJournalVersion}, {"key", key}};
  std::vector<std::string> names;
  if (std::ranges::all_of(entry.depends, &Dependencies::complete)) {
    std::ranges::transform(entry.depends, std::back_inserter(names), &Dependencies::digest);
    line["depends"] = names;
  }
  line["result"] = entry.result;
  const std::string result_line = dump_json(line) + "\n";

  const std::lock_guard lock(mutex_);
  std::string lists;
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (!earlier_lines_.contains(names[i]) && written_lists_.insert(names[i]).second) {
      lists += dump_json({{"version", kJournalVersion}, {"key", names[i]}, {"files", entry.depends[i].hashes}}) + "\n";
    }
  }
  write_all(file_.get(), lists + result_line, "the journal");
}

}  // namespace kassay
