#include "harness/audit/trial_journal.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <unistd.h>

#include <array>

#include "harness/support/error.h"
#include "harness/support/hash.h"
#include "harness/support/removal.h"
#include "harness/support/text.h"

namespace kassay {
namespace {

struct AuditFile {
  const char* name;
  const char* opening;  // A regular expression.
};

constexpr AuditFile kAuditJournal{"audit.jsonl", R"(\{"audit_journal":)"};
constexpr AuditFile kAuditJson{"audit.json", R"(\{\s*"schema":\s*\d+,\s*"pytest_arguments":)"};
constexpr AuditFile kAuditPage{"audit.html", R"((?s)<!doctype html>.*<title>kassay audit: )"};

std::string hash_of_source(const fs::path& file) {
  std::error_code unreadable;
  return fs::is_regular_file(file, unreadable) ? hash_file(file) : "";
}

}  // namespace

void check_audit_folder(const fs::path& out) {
  std::error_code missing;
  if (fs::exists(out, missing) && !fs::is_directory(out, missing)) {
    throw UsageError(out.string() + " is not a folder");
  }
  for (const AuditFile& one : {kAuditJournal, kAuditJson, kAuditPage}) {
    const fs::path file = out / one.name;
    const auto status = fs::symlink_status(file, missing);
    const bool is_empty = fs::is_regular_file(status) && fs::file_size(file) == 0;
    if (fs::exists(status) && !is_empty && !Marker::find(file, one.opening)) {
      throw UsageError(file.string() +
                       " was not written by kassay, and would be replaced: move it, or give another --out");
    }
  }
}

TrialJournal::TrialJournal(const fs::path& out, const std::string& key, bool resume) {
  check_audit_folder(out);
  const fs::path path = out / kAuditJournal.name;
  std::error_code refused;
  fs::create_directories(out, refused);
  const std::string earlier = resume ? read_file_if_present(path).value_or("") : "";
  file_ = Descriptor(open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666));
  if (!file_) {
    throw UsageError(out.string() + ": cannot use this folder for results: " + std::generic_category().message(errno));
  }
  if (flock(file_.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    throw UsageError(out.string() + ": another audit is writing to this folder");
  }
  for (const AuditFile& report : {kAuditJson, kAuditPage}) {
    if (const auto marker = Marker::find(out / report.name, report.opening)) {
      remove_own(out / report.name, marker);
    }
  }
  const Json header{{"audit_journal", 1}, {"key", key}};
  if (!earlier.empty()) {
    const std::string obstacle = load(earlier, dump_json(header));
    if (obstacle.empty()) {
      write_all(file_.get(), "\n", "the journal");  // The last line may have been cut short.
      return;
    }
    fmt::print(stderr, "Starting over: {}\n", printable(obstacle));
  }
  replies_.clear();
  sources_.clear();
  if (ftruncate(file_.get(), 0) != 0) {
    throw_errno("cannot empty the journal");
  }
  append(header);
}

std::string TrialJournal::load(const std::string& text, const std::string& header) {
  if (first_line(text) != header) {
    return "the arguments, the environment or the installed packages are not those of the earlier audit";
  }
  for (const std::string& line : split(text, '\n')) {
    const Json entry = Json::parse(line, nullptr, false);
    if (entry.contains("request") && entry.contains("reply")) {
      replies_[dump_json(entry["request"])] = entry["reply"];
    } else if (entry.contains("source")) {
      const std::string file = entry.value("source", "");
      sources_[file] = hash_of_source(file);
      if (sources_[file] != entry.value("hash", "")) {
        return file + " has changed";
      }
    }
  }
  return "";
}

void TrialJournal::append(const Json& line) { write_all(file_.get(), dump_json(line) + "\n", "the journal"); }

std::optional<Json> TrialJournal::find(const Json& request) {
  const std::lock_guard lock(mutex_);
  const auto found = replies_.find(dump_json(request));
  if (found == replies_.end()) {
    return std::nullopt;
  }
  return std::optional<Json>(std::in_place, found->second);
}

void TrialJournal::add(const Json& request, const Json& reply, bool lasting) {
  const std::lock_guard lock(mutex_);
  replies_[dump_json(request)] = reply;
  if (lasting) {
    append({{"request", request}, {"reply", reply}});
  }
}

void TrialJournal::add_sources(const Json& files) {
  const std::lock_guard lock(mutex_);
  for (const Json& one : files) {
    const auto file = one.get<std::string>();
    if (!sources_.contains(file)) {
      sources_[file] = hash_of_source(file);
      append({{"source", file}, {"hash", sources_[file]}});
    }
  }
}

}  // namespace kassay
