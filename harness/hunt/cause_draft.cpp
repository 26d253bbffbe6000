#include "harness/hunt/cause_draft.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <future>

#include "harness/generator/suite_files.h"
#include "harness/hunt/causes.h"
#include "harness/results/results_json.h"
#include "harness/results/signature.h"

namespace kassay {
namespace {

constexpr double kLeastTriesOfHang = 8;
constexpr std::size_t kMostConstructsInLabel = 6;

// It goes into the signature of a wrong result, which would else be the same for all causes.
std::string label_for(const HuntCause& cause) {
  if (names_its_cause(cause.result) || cause.constructs.empty() || cause.constructs.size() > kMostConstructsInLabel) {
    return "out";
  }
  return fmt::format("{}_out", fmt::join(cause.constructs, "_"));
}

}  // namespace

bool is_too_slow(const VariantResult& result, const HuntOptions& options) {
  return result.verdict == Verdict::kTimeout &&
         options.cause_seconds < kLeastTriesOfHang * options.sweep.settings.timeout;
}

CauseDraft::CauseDraft(const HuntOptions& options, HuntCause cause, std::int64_t number, generator::Program program)
    : options_(options), cause_(std::move(cause)), number_(number) {
  const generator::Dialect& dialect = generator::dialect_for(options.toolchain);
  program.label = label_for(cause_);
  cause_.name = cause_name(options.toolchain, cause_);
  cause_.lines = std::ranges::count(dialect.write(program), '\n');
  const std::string about = fmt::format("From program {} of `kassay hunt --toolchain {} --seed {}`.", number,
                                        options.toolchain, options.sweep.settings.seed);
  const fs::path suite = generator::write_suite(dialect, program, cause_.name, about, folder() / "cause");
  cause_.suite = suite.lexically_relative(folder());
  cause_.result.suite = cause_.result.id = cause_.name;
}

void CauseDraft::write_report(Session& session, const SweepOptions& sweep, double seconds) {
  if (is_too_slow(cause_.result, options_)) {
    return;
  }
  const RunResults run =
      run_programs(generator::dialect_for(options_.toolchain), session, {load_suite(folder() / cause_.suite)}, sweep);
  if (!is_same_symptom(cause_.result, run.variants.front())) {
    return;
  }
  cause_.result = run.variants.front();
  write_results(run, folder() / "run");
  const ReproOptions repro{.out = folder() / "repros",
                           .budget_seconds = seconds,
                           .signatures = {cause_.result.signature},
                           .jobs = sweep.jobs,
                           .cache = options_.sweep.cache,
                           .keep_source = true,
                           .offline = options_.offline};
  for (const ReproReport& report : options_.write_repros(session, folder() / "run", repro)) {
    fs::rename(report.folder, folder() / "cause/report");
    cause_.report = "cause/report/ISSUE.md";
    cause_.confirmed = report.confirmed;
    cause_.layer = report.blame.layer;
    cause_.pass = report.blame.pass;
    cause_.workaround = report.blame.workaround;
    cause_.fixed_in = report.blame.fixed_in;
  }
}

void write_reports(std::list<CauseDraft>& drafts, ProgramRunner& runner, double seconds) {
  SweepOptions sweep = runner.options_for_edited();
  if (drafts.size() == 1) {
    return drafts.front().write_report(runner.session(), sweep, seconds);
  }
  std::vector<std::future<void>> writing;
  for (CauseDraft& draft : drafts) {
    sweep.jobs = std::max(runner.jobs() / static_cast<int>(drafts.size()), 1);
    writing.push_back(std::async(std::launch::async, [&draft, sweep, seconds] {
      Session session;
      draft.write_report(session, sweep, seconds);
    }));
  }
  for (auto& one : writing) {
    one.get();
  }
}

}  // namespace kassay
