#include "harness/cli/conclusion.h"

#include "harness/results/results_json.h"
#include "harness/support/text.h"
#include "reports/renderers.h"
#include "reports/terminal.h"

namespace kassay {
namespace {

std::string selection_text(const Selection& selection) {
  std::vector<std::string> words;
  for (const auto& expression : selection.only) {
    words.insert(words.end(), {"--only", expression});
  }
  for (const auto& assignment : selection.overrides) {
    words.insert(words.end(), {"--set", assignment});
  }
  return shell_join(words);
}

}  // namespace

void Conclusion::declare(CLI::App& command) {
  const auto add = [&](const char* name, std::string& value, const char* type, const char* help) {
    command.add_option(name, value, help)->type_name(type)->group("Comparing");
  };
  add("--baseline", baseline_, "RUN_DIR", "Say what changed since this run");
  add("--history", history_, "FILE", "Say what changed since the runs in this SQLite file, and add this one");
  add("--series", series_, "NAME", "Keep these runs apart from others in the same history");
  add("--known", known_, "FILE", "Known issues, whose findings do not fail the run");
}

void Conclusion::check() const { check_review_files(files()); }

void Conclusion::finish(RunResults& run, const fs::path& out, const Selection& selection) const {
  // A merge has no selection of its own, and keeps its shards'.
  if (!selection.only.empty() || !selection.overrides.empty()) {
    run.selection = selection_text(selection);
  }
  if (!series_.empty()) {
    run.series = series_;
  }
  review(run, files());
  write_results(run, out);
  write_reports(make_digest({&run, 1}), out, RunFolders::kBesideThePage);
}

void print_conclusion(const RunResults& run, const fs::path& out) {
  print_text(render_terminal(run, wants_colour()) + "Results: " + (out / "report.html").string() + "\n");
}

}  // namespace kassay
