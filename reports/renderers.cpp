#include "reports/renderers.h"

#include "harness/results/out_folder.h"
#include "harness/support/locations.h"

namespace kassay {

void write_reports(const Digest& digest, const fs::path& out, RunFolders folders) {
  write_out_file(out / "junit.xml", render_junit(digest.runs));
  write_out_file(out / "summary.md", render_markdown(digest));
  write_out_file(out / "report.html", render_html(digest, folders, data_folder() / "templates"));
}

}  // namespace kassay
