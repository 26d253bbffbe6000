#pragma once

#include <string>

#include "harness/support/files.h"

namespace kassay {

// The folder that --out names may be any folder, so only what kassay is known to have written there is replaced.

// Throws UsageError if `out` has a file with the name of a report or of the journal, and no sign of kassay.
void check_out_folder(const fs::path& out);

// Writes one of the reports. If what is there is not kassay's, or is damaged, it is kept as with keep_copy().
void write_out_file(const fs::path& file, std::string_view contents);
// Writes `contents` beside `file`, as the first of FILE.1, FILE.2 and so on that is free.
void keep_copy(const fs::path& file, std::string_view contents);

struct OpenJournal {
  // Appends, and keeps other runs out. Where locks are mandatory, as on SMB, no second descriptor could use the file.
  Descriptor file;
  std::string text;  // Earlier lines, if it was opened to resume.
};

// Opens `out`/journal.jsonl. Unless `resume`, it is emptied and the artifacts that it names are removed.
// Throws UsageError if the folder cannot be used, or another run is writing to it.
OpenJournal open_journal(const fs::path& out, bool resume);

// Removes a run's results.json.
void remove_results(const fs::path& out);
// Removes all that a run wrote to `out`, and leaves the rest.
void remove_run(const fs::path& out);

}  // namespace kassay
