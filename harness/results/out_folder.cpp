#include "harness/results/out_folder.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <re2/re2.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "harness/support/error.h"
#include "harness/support/json.h"
#include "harness/support/removal.h"
#include "harness/support/text.h"

namespace kassay {
namespace {

struct OutFile {
  const char* name;
  const char* opening;  // A regular expression.
};

constexpr OutFile kJournalFile{"journal.jsonl", R"(\{"version":\d+,"key":")"};
constexpr OutFile kResultsFile{"results.json", R"(\{\s*"schema":\s*\d+,\s*"seed":)"};
constexpr std::array kOutFiles{
    kJournalFile,
    kResultsFile,
    OutFile{"bisect.json", R"(\{\s*"schema":\s*\d+,\s*"builds":)"},
    OutFile{"hunt.json", R"(\{\s*"schema":\s*\d+,\s*"programs":)"},
    OutFile{"junit.xml", R"(<\?xml[^>]*>\s*<testsuites name="kassay")"},
    OutFile{"summary.md", R"(# (kassay: |.* \(\d+ revisions?, \d+ builds?\)\n))"},
    OutFile{"report.html", R"((?s)<!doctype html>.*<title>kassay: )"},
};

std::optional<Marker> marker_for(const fs::path& out, const OutFile& file) {
  return Marker::find(out / file.name, file.opening);
}

// One is enough, so that a damaged or edited report does not stop the next run.
std::optional<Marker> any_marker(const fs::path& out) {
  for (const OutFile& file : kOutFiles) {
    if (auto marker = marker_for(out, file)) {
      return marker;
    }
  }
  return std::nullopt;
}

bool has_contents(const fs::path& file) {
  std::error_code missing;
  return fs::file_size(file, missing) > 0 && !missing;
}

[[noreturn]] void refuse_to_replace(const fs::path& file) {
  throw UsageError(fmt::format("{} was not written by kassay, and would be replaced: move it, or give another --out",
                               file.string()));
}

// A result lists its generated code, but not its dumps. Those go by their names, and by being no newer than the
// journal.
void remove_artifacts_of(const Json& result, const fs::path& out, fs::file_time_type journal_time,
                         const Marker& journal) {
  static const RE2 kArtifactsFolder("artifacts/[0-9a-f]{16}");
  static const RE2 kDump(R"((input|output|reference)\.\w+\.npy)");
  const std::string name = result.value("artifacts", "");
  if (!RE2::FullMatch(name, kArtifactsFolder)) {
    return;
  }
  auto listed = result.value("code", std::vector<std::string>());
  listed.emplace_back("log.txt");
  std::error_code missing;
  for (const fs::path& file : std::vector<fs::path>(fs::directory_iterator(out / name, missing), {})) {
    const std::string file_name = file.filename();
    const bool is_dump = RE2::FullMatch(file_name, kDump) && fs::last_write_time(file, missing) <= journal_time;
    if (is_dump || std::ranges::count(listed, file_name) > 0) {
      remove_own(file, journal);
    }
  }
  if (remove_own(out / name, journal)) {
    remove_own(out / "artifacts", journal);
  }
}

void remove_artifacts(const fs::path& out, const std::string& journal_text, const Marker& journal) {
  const auto journal_time = fs::last_write_time(out / kJournalFile.name);
  for (const auto& line : split(journal_text, '\n')) {
    try {
      if (contains(line, R"("artifacts":)")) {
        remove_artifacts_of(Json::parse(line).at("result"), out, journal_time, journal);
      }
    } catch (const Json::exception&) {  // NOLINT(bugprone-empty-catch)
      // The line was cut short, so its files stay.
    }
  }
}

std::string read_to_end(const Descriptor& file) {
  std::string text;
  std::array<char, 65536> block;
  while (const auto count = read(file.get(), block.data(), block.size())) {
    if (count < 0) {
      throw_errno("cannot read the journal");
    }
    text.append(block.data(), count);
  }
  return text;
}

Descriptor open_and_lock(const fs::path& journal) {
  fs::create_directories(journal.parent_path());
  Descriptor file(open(journal.c_str(), O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0666));
  if (!file) {
    throw_errno("cannot open the journal");
  }
  // Any other failure means a file system without locks, such as Lustre mounted with noflock. The run goes unguarded.
  if (flock(file.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    throw UsageError(journal.parent_path().string() + ": another run is writing to this folder");
  }
  return file;
}

}  // namespace

void check_out_folder(const fs::path& out) {
  // The other files are replaced by renaming, which leaves a link's target alone.
  const fs::path journal = out / kJournalFile.name;
  if (has_contents(journal) && fs::is_symlink(journal) && !Marker::find(fs::canonical(journal), kJournalFile.opening)) {
    refuse_to_replace(journal);
  }
  if (any_marker(out)) {
    return;
  }
  for (const OutFile& file : kOutFiles) {
    if (has_contents(out / file.name)) {
      refuse_to_replace(out / file.name);
    }
  }
}

void write_out_file(const fs::path& file, std::string_view contents) {
  const auto known = std::ranges::find_if(kOutFiles, [&](const OutFile& one) { return file.filename() == one.name; });
  if (has_contents(file) && !fs::is_symlink(file) &&
      (known == kOutFiles.end() || !Marker::find(file, known->opening))) {
    keep_copy(file, read_file(file));
  }
  write_file(file, contents);
}

void keep_copy(const fs::path& file, std::string_view contents) {
  for (int number = 1;; ++number) {
    const fs::path copy = fmt::format("{}.{}", file.string(), number);
    if (!fs::exists(fs::symlink_status(copy))) {
      write_file(copy, contents);
      fmt::print(stderr, "Kept the earlier {} as {}\n", printable(file.filename().string()), printable(copy.string()));
      return;
    }
  }
}

OpenJournal open_journal(const fs::path& out, bool resume) {
  try {
    check_out_folder(out);
    const auto marker = marker_for(out, kJournalFile);
    OpenJournal journal{open_and_lock(out / kJournalFile.name)};
    journal.text = read_to_end(journal.file);
    if (!resume) {
      if (marker) {
        remove_artifacts(out, journal.text, *marker);
      } else if (!journal.text.empty() && !fs::is_symlink(out / kJournalFile.name)) {
        keep_copy(out / kJournalFile.name, journal.text);
      }
      if (!std::exchange(journal.text, {}).empty() && ftruncate(journal.file.get(), 0) != 0) {
        throw_errno("cannot empty the journal");
      }
    } else if (!journal.text.empty() && !journal.text.ends_with('\n')) {
      write_all(journal.file.get(), "\n", "the journal");
    }
    return journal;
  } catch (const std::system_error& error) {
    throw UsageError(out.string() + ": cannot use this folder for results: " + error.code().message());
  }
}

void remove_results(const fs::path& out) {
  if (const auto marker = marker_for(out, kResultsFile)) {
    remove_own(out / kResultsFile.name, marker);
  }
}

void remove_run(const fs::path& out) {
  const fs::path journal = out / kJournalFile.name;
  if (const auto marker = marker_for(out, kJournalFile)) {
    remove_artifacts(out, read_file(journal), *marker);
  }
  if (const auto marker = any_marker(out)) {
    for (const OutFile& file : kOutFiles) {
      if (!has_contents(out / file.name) || marker_for(out, file)) {
        remove_own(out / file.name, marker);
      }
    }
  }
}

}  // namespace kassay
