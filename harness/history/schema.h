#pragma once

#include "harness/history/database.h"

namespace kassay {

// Opens a history, making it or bringing it up to the present schema. Throws UsageError, and leaves the file as it
// is, if it is damaged, newer, or some other program's.
Database open_history_database(const fs::path& file);

}  // namespace kassay
