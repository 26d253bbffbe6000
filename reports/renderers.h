#pragma once

#include <string>

#include "harness/support/files.h"
#include "reports/digest.h"

namespace kassay {

// A quarter of what GitHub accepts as a job summary.
inline constexpr std::size_t kMarkdownBytes = 256U << 10U;

std::string render_junit(std::span<const RunResults> runs);
// At most kMarkdownBytes, however large the runs.
std::string render_markdown(const Digest& digest);

// Where the page finds each run's artifacts.
enum class RunFolders { kBesideThePage, kNamedAfterSeries };

std::string render_html(const Digest& digest, RunFolders folders, const fs::path& templates);

// junit.xml, summary.md and report.html.
void write_reports(const Digest& digest, const fs::path& out, RunFolders folders);

}  // namespace kassay
