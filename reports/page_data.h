#pragma once

#include <string>

#include "reports/renderers.h"

namespace kassay {

// The page's data, as JSON that is safe inside a <script> element. Variants are numbered across all the runs.
// templates/data.js reads both parts, and describes their layout.

// The headline, the runs, the suites, the digest's items and the table of axis values; then a short row of numbers
// for each variant. The page parses this as it opens.
void append_page_index(const Digest& digest, RunFolders folders, std::string& page);
// A line for each variant, which the page parses only when that variant is shown.
void append_page_details(const Digest& digest, std::string& page);

// Any bytes in `json`'s strings become printable text.
std::string script_json(Json json);

}  // namespace kassay
