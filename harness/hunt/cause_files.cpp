#include "harness/hunt/cause_files.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <atomic>
#include <future>

#include "harness/generator/suite_files.h"
#include "harness/hunt/causes.h"
#include "harness/results/results_json.h"
#include "harness/results/signature.h"
#include "harness/support/text.h"

namespace kassay {
namespace {

constexpr double kLeastTriesOfHang = 8;
constexpr double kBlameShare = 0.5;  // Of a cause's time. Reducing has the rest.
constexpr std::size_t kMostConstructsInLabel = 6;

// It goes into the signature of a wrong result, which would else be the same for all causes.
std::string label_for(const HuntCause& cause) {
  if (names_its_cause(cause.result) || cause.constructs.empty() || cause.constructs.size() > kMostConstructsInLabel) {
    return "out";
  }
  return replace_all(fmt::format("{}_out", fmt::join(cause.constructs, "_")), " ", "_");
}

void write_report(const HuntOptions& options, HuntCause& cause, Session& session, const SweepOptions& sweep,
                  double seconds) {
  const fs::path report_folder = fs::path(cause.suite).parent_path() / "report";
  if (is_too_slow(cause.result, options) || fs::exists(options.sweep.out / report_folder)) {
    return;
  }
  SharedMemory stage;
  const RunResults run = run_generated(generator::dialect_for(options.toolchain), session,
                                       load_suite(options.sweep.out / cause.suite), sweep, stage);
  if (!is_same_symptom(cause.result, run.variants.front())) {
    cause.is_elusive = true;
    return;
  }
  const std::vector<std::string> notes = std::exchange(cause.result, run.variants.front()).notes;
  cause.result.notes = notes;
  const TemporaryFolder folder;
  write_results(run, folder.path() / "run");
  const ReproOptions repro{.out = folder.path() / "repros",
                           .budget_seconds = seconds,
                           .signatures = {cause.result.signature},
                           .jobs = sweep.jobs,
                           .cache = options.sweep.cache,
                           .keep_source = true,
                           .offline = options.offline};
  for (const ReproReport& report : options.write_repros(session, folder.path() / "run", repro)) {
    fs::copy(report.folder, options.sweep.out / report_folder, fs::copy_options::recursive);
    cause.report = report_folder / "ISSUE.md";
    cause.confirmed = report.confirmed;
    cause.layer = report.blame.layer;
    cause.pass = report.blame.pass;
    cause.workaround = report.blame.workaround;
    cause.fixed_in = report.blame.fixed_in;
  }
}

}  // namespace

bool is_too_slow(const VariantResult& result, const HuntOptions& options) {
  return result.verdict == Verdict::kTimeout &&
         options.cause_seconds < kLeastTriesOfHang * options.sweep.settings.timeout;
}

void write_cause(const HuntOptions& options, HuntCause& cause, std::int64_t number, generator::Program program) {
  const generator::Dialect& dialect = generator::dialect_for(options.toolchain);
  const std::string old_label = std::exchange(program.label, label_for(cause));
  // As its suite will say it, since known issues go by the signature.
  for (std::string* text : {&cause.result.signature, &cause.result.output, &cause.result.detail}) {
    if (is_miscomputation(cause.result.verdict) && text->starts_with(old_label)) {
      text->replace(0, old_label.size(), program.label);
    }
  }
  cause.name = cause_name(options.toolchain, cause);
  cause.lines = std::ranges::count(dialect.write(program), '\n');
  const std::string about = fmt::format("From program {} of `kassay hunt --toolchain {} --seed {}`.", number,
                                        options.toolchain, options.sweep.settings.seed);
  const TemporaryFolder folder;
  const fs::path suite = generator::write_suite(dialect, program, cause.name, about, folder.path() / "cause");
  cause.suite = suite.lexically_relative(folder.path());
  cause.result.suite = cause.result.id = cause.name;
  move_cause(cause, folder.path(), options.sweep.out);
}

// A report mostly waits for one compile after another, so each job takes one.
void write_reports(const HuntOptions& options, ProgramRunner& runner, const std::vector<HuntCause*>& causes,
                   Clock::time_point deadline) {
  const std::size_t at_once = std::min<std::size_t>(causes.size(), runner.jobs());
  std::atomic<std::size_t> next = 0;
  const auto write_some = [&](Session& session) {
    SweepOptions sweep = runner.options_for_session();
    sweep.jobs = runner.jobs() / static_cast<int>(at_once);
    for (std::size_t i = next++; i < causes.size(); i = next++) {
      const std::size_t turns = (causes.size() - i + at_once - 1) / at_once;
      const double share = -seconds_since(deadline) / static_cast<double>(turns);
      if (share <= 0 && causes[i]->guessed) {
        continue;
      }
      write_report(options, *causes[i], session, sweep, std::clamp(share, 0.0, options.cause_seconds * kBlameShare));
    }
  };
  std::vector<std::future<void>> others;
  while (others.size() + 1 < at_once) {
    others.push_back(std::async(std::launch::async, [&] {
      Session session;
      write_some(session);
    }));
  }
  if (at_once > 0) {
    write_some(runner.session());
  }
  for (auto& other : others) {
    other.get();
  }
}

}  // namespace kassay
