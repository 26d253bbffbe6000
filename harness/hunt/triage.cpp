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
constexpr int kJobsOfReduction = 2;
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
        investigate(unlike_suspects());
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
      const auto& [program, result, is_reduced] = suspect.failing;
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

  // The smallest, and with more jobs those that seem to have other causes. Most steps of a reduction need few jobs.
  [[nodiscard]] std::vector<Suspect> unlike_suspects() const {
    std::vector<std::pair<const Suspect*, generator::Program>> parts;
    parts.reserve(suspects_.size());
    for (const Suspect& suspect : suspects_) {
      parts.emplace_back(&suspect, wrong_part_of(dialect_, suspect.failing).value_or(suspect.failing.program));
    }
    std::ranges::stable_sort(parts, {}, [](const auto& part) { return part.second.size(); });
    std::vector<Suspect> chosen;
    std::vector<HuntCause> guesses;
    for (const auto& [suspect, part] : parts) {
      const HuntCause guess{.result = suspect->failing.result, .constructs = generator::constructs_of(part)};
      if (std::ssize(chosen) < std::max(runner_.jobs() / kJobsOfReduction, 1) && !find_cause(guesses, guess)) {
        chosen.push_back(*suspect);
        guesses.push_back(guess);
      }
    }
    return chosen;
  }

  // What is left is shared among the symptoms that wait.
  [[nodiscard]] double seconds_for_causes(std::size_t at_once) const {
    std::vector<const VariantResult*> symptoms;
    for (const Suspect& suspect : suspects_) {
      const VariantResult& result = suspect.failing.result;
      if (std::ranges::none_of(symptoms, [&](const auto* other) { return is_same_symptom(*other, result); })) {
        symptoms.push_back(&result);
      }
    }
    const std::size_t turns = (symptoms.size() + at_once - 1) / at_once;
    const double share = seconds_left() / static_cast<double>(turns);
    return hunt_.causes.size() < kMostCauses ? std::min(options_.cause_seconds, share) : 0;
  }

  // Each try of a hang takes the whole time limit.
  [[nodiscard]] bool is_too_slow(const VariantResult& result) const {
    return result.verdict == Verdict::kTimeout && options_.cause_seconds < kLeastTriesOfHang * hunt_.settings.timeout;
  }

  // Those that fail alike once more, and can be reduced. A time limit that is not met again is no finding.
  std::vector<FailingProgram*> try_again(std::vector<Suspect>& chosen) {
    std::vector<generator::Program> programs;
    programs.reserve(chosen.size());
    for (const Suspect& suspect : chosen) {
      programs.push_back(suspect.failing.program);
    }
    const std::vector<VariantResult> results = runner_.run_edited(programs);
    std::vector<FailingProgram*> reducible;
    for (std::size_t i = 0; i < chosen.size(); ++i) {
      auto& [number, failing] = chosen[i];
      if (failing.result.verdict == Verdict::kTimeout && !is_finding(results[i].verdict)) {
        hunt_.gaps.push_back(fmt::format("program {} timed out once, and not again", number));
        forget(number);
      } else if (is_same_symptom(failing.result, results[i]) && !is_too_slow(results[i])) {
        options_.say(fmt::format("Reducing program {}: {}", number, failing.result.signature));
        reducible.push_back(&failing);
      }
    }
    return reducible;
  }

  void investigate(std::vector<Suspect> chosen) {
    const double seconds = seconds_for_causes(chosen.size());
    const auto start = Clock::now();
    const std::vector<FailingProgram*> reducible = seconds > 0 ? try_again(chosen) : std::vector<FailingProgram*>();
    reduce_programs(dialect_, runner_, reducible, deadline_after(seconds * kReductionShare));
    const double seconds_to_blame = std::max(seconds - seconds_since(start), 0.0);
    auto unnamed = static_cast<double>(chosen.size());
    for (Suspect& suspect : chosen) {
      HuntCause cause{.result = suspect.failing.result, .reduced = suspect.failing.is_reduced};
      if (std::ranges::count(reducible, &suspect.failing) > 0) {
        cause.constructs = generator::constructs_of(suspect.failing.program);
        cause.detailed_constructs = generator::constructs_of(suspect.failing.program, true);
      }
      if (std::ranges::count(suspects_, suspect.number, &Suspect::number) > 0) {
        add_cause(std::move(cause), suspect, std::min(seconds_to_blame, seconds_left() / unnamed));
      }
      --unnamed;
    }
  }

  void add_cause(HuntCause cause, Suspect& suspect, double seconds_to_blame) {
    if (HuntCause* known = find_cause(hunt_.causes, cause)) {
      return give(suspect.number, *known);
    }
    const TemporaryFolder draft;
    write_up(cause, suspect, draft.path(), seconds_to_blame);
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
