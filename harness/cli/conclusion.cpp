#include "harness/cli/conclusion.h"

#include "harness/results/results_json.h"
#include "reports/renderers.h"

namespace kassay {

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

void Conclusion::finish(RunResults& run, const fs::path& out, bool narrowed) const {
  run.narrowed = run.narrowed || narrowed;
  if (!series_.empty()) {
    run.series = series_;
  }
  review(run, files());
  write_results(run, out);
  write_reports(make_digest({&run, 1}), out, RunFolders::kBesideThePage);
}

}  // namespace kassay
