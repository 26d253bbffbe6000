#include "harness/cli/write_repros.h"

#include <fmt/format.h>

#include <algorithm>

#include "harness/results/blame_line.h"
#include "harness/results/out_folder.h"
#include "harness/support/text.h"
#include "reports/issue_markdown.h"

namespace kassay {
namespace {

std::string repro_outcome(const ReproReport& report) {
  if (!report.confirmed) {
    return "not confirmed: " + printable(report.trouble);
  }
  if (const auto found = std::ranges::find_if(report.cross_checks, &CrossCheck::blames_kernel);
      found != report.cross_checks.end()) {
    return fmt::format("confirmed, but the kernel itself has a fault ({})", found->check);
  }
  if (report.control_passed) {
    return "confirmed; passes with " + printable(report.control);
  }
  if (report.good_run && report.good_run->status == 0) {
    return "confirmed; passes with " + printable(report.good_run->compiler);
  }
  return report.blame.workaround.empty() ? "confirmed, but no control passes" : "confirmed";
}

}  // namespace

std::vector<ReproReport> write_repros(Session& session, const fs::path& run_or_bisection, const ReproOptions& options) {
  std::vector<ReproReport> reports;
  make_repros(session, run_or_bisection, options, [&](const ReproReport& report) {
    const fs::path file = report.folder / "ISSUE.md";
    const std::string issue = render_issue(report);
    // People edit it before they post it.
    if (const auto earlier = read_file_if_present(file); earlier && *earlier != issue) {
      keep_copy(file, *earlier);
    }
    write_file(file, issue);
    if (const std::string output = whole_output_if_cut(report); !output.empty()) {
      write_file(report.folder / kWholeOutputFile, output);
    }
    if (options.on_progress) {
      options.on_progress(
          fmt::format("  {}\n  {}\n  {}", repro_outcome(report), printable(blame_line(report.blame)), file.string()));
    }
    reports.push_back(report);
  });
  return reports;
}

}  // namespace kassay
