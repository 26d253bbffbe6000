#include "harness/hunt/triage.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "harness/generator/edits.h"
#include "harness/generator/suite_files.h"
#include "harness/hunt/causes.h"
#include "harness/hunt/reducer.h"
#include "harness/hunt/steering.h"
#include "harness/results/results_json.h"
#include "harness/results/signature.h"
#include "harness/support/text.h"

namespace kassay {
namespace {

constexpr double kReductionShare = 0.7;  // Of a cause's time. Blame gets what is left.
constexpr double kLeastTriesOfHang = 8;
constexpr std::size_t kMostCauses = 200;
constexpr std::size_t kMostConstructsInLabel = 6;

struct Suspect {
  std::int64_t number;
  FailingProgram failing;
};

// It goes into the signature of a wrong result, which would else be the same for all causes.
std::string label_for(const HuntCause& cause) {
  if (names_its_cause(cause.result) || cause.constructs.empty() || cause.constructs.size() > kMostConstructsInLabel) {
    return "out";
  }
  return fmt::format("{}_out", fmt::join(cause.constructs, "_"));
}

class Triage {
 public:
  Triage(const HuntOptions& options, ProgramRunner& runner, HuntResults& hunt, Clock::time_point deadline)
      : options_(options),
        dialect_(generator::dialect_for(options.toolchain)),
        runner_(runner),
        hunt_(hunt),
        deadline_(deadline) {}

  void run() {
    for (const HuntFailure& failure : hunt_.waiting) {
      const auto program = steered_program(dialect_, hunt_.settings.seed, failure.number, hunt_.steering);
      suspects_.push_back({failure.number, {program.value(), failure.result}});
    }
    for (std::size_t known = 0; !suspects_.empty();) {
      if (known < hunt_.causes.size()) {
        give_suspects_to(hunt_.causes[known++]);
      } else {
        const auto size = [](const Suspect& suspect) { return suspect.failing.program.size(); };
        investigate(std::ranges::min(suspects_, {}, size));
      }
    }
  }

 private:
  [[nodiscard]] double seconds_left() const { return std::max(-seconds_since(deadline_), 0.0); }

  void forget(std::int64_t number) {
    std::erase_if(suspects_, [&](const Suspect& suspect) { return suspect.number == number; });
    std::erase_if(hunt_.waiting, [&](const HuntFailure& failure) { return failure.number == number; });
  }

  void give(std::int64_t number, HuntCause& cause) {
    add_programs(cause, 1, {number});
    forget(number);
  }

  // A program is the cause's if its fault goes with the cause's constructs. If not, the search goes on without them.
  void give_suspects_to(HuntCause& cause) {
    std::vector<std::int64_t> settled;
    std::vector<Suspect*> tried;
    std::vector<generator::Program> programs;
    for (Suspect& suspect : suspects_) {
      const auto& [program, result] = suspect.failing;
      if (!is_same_symptom(cause.result, result)) {
        continue;
      }
      // One that needs no construct at all is in every program.
      if (names_its_cause(result) || (cause.reduced && cause.constructs.empty())) {
        settled.push_back(suspect.number);
      } else if (!cause.constructs.empty() && generator::has_constructs(program, cause.constructs)) {
        const auto rest = generator::without_constructs(dialect_, program, cause.constructs);
        if (!rest) {
          settled.push_back(suspect.number);
        } else if (seconds_left() > 0) {
          tried.push_back(&suspect);
          programs.push_back(*rest);
        }
      }
    }
    const std::vector<VariantResult> results = runner_.run_edited(programs);
    for (std::size_t i = 0; i < tried.size(); ++i) {
      if (standing_of(results[i].verdict, hunt_.settings.compile_only) == Standing::kFine) {
        settled.push_back(tried[i]->number);
      } else if (is_same_symptom(cause.result, results[i])) {
        tried[i]->failing = {programs[i], results[i]};
      }
    }
    for (const std::int64_t number : settled) {
      give(number, cause);
    }
  }

  // What is left is shared among the symptoms that wait.
  [[nodiscard]] double seconds_for_cause() const {
    std::vector<const VariantResult*> symptoms;
    for (const Suspect& suspect : suspects_) {
      const VariantResult& result = suspect.failing.result;
      if (std::ranges::none_of(symptoms, [&](const auto* other) { return is_same_symptom(*other, result); })) {
        symptoms.push_back(&result);
      }
    }
    const double share = seconds_left() / static_cast<double>(symptoms.size());
    return hunt_.causes.size() < kMostCauses ? std::min(options_.cause_seconds, share) : 0;
  }

  // Each try of a hang takes the whole time limit.
  [[nodiscard]] bool is_too_slow(const VariantResult& result) const {
    return result.verdict == Verdict::kTimeout && options_.cause_seconds < kLeastTriesOfHang * hunt_.settings.timeout;
  }

  void investigate(Suspect suspect) {
    const double seconds = seconds_for_cause();
    const auto start = Clock::now();
    FailingProgram& failing = suspect.failing;
    HuntCause cause;
    if (seconds > 0) {
      const VariantResult again = runner_.run_edited({failing.program}).front();
      if (failing.result.verdict == Verdict::kTimeout && !is_finding(again.verdict)) {
        hunt_.gaps.push_back(fmt::format("program {} timed out once, and not again", suspect.number));
        return forget(suspect.number);
      }
      // A bundle's compiler may not be the one that is here.
      if (is_same_symptom(failing.result, again) && !is_too_slow(again)) {
        options_.say(fmt::format("Reducing program {}: {}", suspect.number, failing.result.signature));
        cause.reduced = reduce_program(dialect_, runner_, failing, deadline_after(seconds * kReductionShare));
        cause.constructs = generator::constructs_of(failing.program);
        cause.detailed_constructs = generator::constructs_of(failing.program, true);
      }
    }
    cause.result = failing.result;
    if (HuntCause* known = find_cause(hunt_.causes, cause)) {
      return give(suspect.number, *known);
    }
    const TemporaryFolder draft;
    write_up(cause, suspect, draft.path(), std::max(seconds - seconds_since(start), 0.0));
    if (HuntCause* known = find_cause(hunt_.causes, cause)) {
      return give(suspect.number, *known);
    }
    move_cause(cause, draft.path(), options_.sweep.out);
    options_.say(fmt::format("{} {}: {}", name_of(cause.result.verdict), cause.name, cause.result.signature));
    give(suspect.number, hunt_.causes.emplace_back(std::move(cause)));
    write_hunt(hunt_, options_.sweep.out);
  }

  void write_up(HuntCause& cause, Suspect& suspect, const fs::path& draft, double seconds) {
    generator::Program& program = suspect.failing.program;
    program.label = label_for(cause);
    cause.name = cause_name(options_.toolchain, cause);
    cause.lines = std::ranges::count(dialect_.write(program), '\n');
    const std::string about = fmt::format("From program {} of `kassay hunt --toolchain {} --seed {}`.", suspect.number,
                                          options_.toolchain, hunt_.settings.seed);
    const fs::path suite = generator::write_suite(dialect_, program, cause.name, about, draft / "cause");
    cause.suite = suite.lexically_relative(draft);
    cause.result.suite = cause.result.id = cause.name;
    if (is_too_slow(cause.result)) {
      return;
    }
    const RunResults run = runner_.run_suite(suite);
    if (!is_same_symptom(cause.result, run.variants.front())) {
      return;
    }
    cause.result = run.variants.front();
    write_results(run, draft / "run");
    const ReproOptions repro{.out = draft / "repros",
                             .budget_seconds = seconds,
                             .signatures = {cause.result.signature},
                             .jobs = options_.sweep.jobs,
                             .cache = options_.sweep.cache,
                             .keep_source = true,
                             .offline = options_.offline};
    for (const ReproReport& report : options_.write_repros(runner_.session(), draft / "run", repro)) {
      fs::rename(report.folder, draft / "cause/report");
      cause.report = "cause/report/ISSUE.md";
      cause.confirmed = report.confirmed;
      cause.layer = report.blame.layer;
      cause.pass = report.blame.pass;
      cause.workaround = report.blame.workaround;
      cause.fixed_in = report.blame.fixed_in;
    }
  }

  const HuntOptions& options_;
  const generator::Dialect& dialect_;
  ProgramRunner& runner_;
  HuntResults& hunt_;
  Clock::time_point deadline_;
  std::vector<Suspect> suspects_;  // One for each waiting failure.
};

}  // namespace

void triage(const HuntOptions& options, ProgramRunner& runner, HuntResults& hunt, Clock::time_point deadline) {
  Triage(options, runner, hunt, deadline).run();
}

}  // namespace kassay
