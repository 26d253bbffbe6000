#include "harness/hunt/triage.h"

#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "harness/generator/edits.h"
#include "harness/hunt/cause_draft.h"
#include "harness/hunt/causes.h"
#include "harness/hunt/reducer.h"
#include "harness/hunt/steering.h"
#include "harness/results/results_json.h"
#include "harness/results/signature.h"

namespace kassay {
namespace {

constexpr double kReductionShare = 0.7;  // Of a cause's time. Blame gets what is left.
constexpr int kJobsOfReduction = 2;
constexpr std::size_t kMostCauses = 200;

struct Suspect {
  std::int64_t number;
  FailingProgram failing;
};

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
        give_suspects_to(std::span(hunt_.causes).subspan(std::exchange(known, hunt_.causes.size())));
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

  // A suspect without the constructs of some causes. If its fault goes with them, it is the first one's.
  struct Alibi {
    HuntCause* cause = nullptr;
    std::optional<generator::Program> rest;  // Nothing: the fault can only be that cause's.
  };

  [[nodiscard]] Alibi alibi_for(const FailingProgram& failing, std::span<HuntCause> causes) const {
    const auto wrong_part = wrong_part_of(dialect_, failing).value_or(failing.program);
    Alibi alibi{.rest = failing.program};
    for (HuntCause& cause : causes) {
      if (!is_same_symptom(cause.result, failing.result)) {
        continue;
      }
      // One that needs no construct at all is in every program.
      if (names_its_cause(failing.result) || (cause.reduced && cause.constructs.empty())) {
        return {&cause};
      }
      if (cause.constructs.empty() || !alibi.rest || !generator::has_constructs(*alibi.rest, cause.constructs)) {
        continue;
      }
      alibi.rest = generator::without_constructs(dialect_, *alibi.rest, cause.constructs);
      const auto explains = [&](const HuntCause& one) { return generator::has_constructs(wrong_part, one.constructs); };
      if (alibi.cause == nullptr || (explains(cause) && !explains(*alibi.cause))) {
        alibi.cause = &cause;
      }
    }
    return alibi;
  }

  // If a program's fault stays without the causes' constructs, the search goes on without them.
  void give_suspects_to(std::span<HuntCause> causes) {
    std::vector<std::pair<std::int64_t, HuntCause*>> settled;
    std::vector<std::pair<Suspect*, HuntCause*>> tried;
    std::vector<generator::Program> programs;
    for (Suspect& suspect : suspects_) {
      auto [cause, rest] = alibi_for(suspect.failing, causes);
      if (cause != nullptr && !rest) {
        settled.emplace_back(suspect.number, cause);
      } else if (cause != nullptr && seconds_left() > 0) {
        tried.emplace_back(&suspect, cause);
        programs.push_back(std::move(*rest));
      }
    }
    const std::vector<VariantResult> results = runner_.run_edited(programs);
    for (std::size_t i = 0; i < tried.size(); ++i) {
      const auto [suspect, cause] = tried[i];
      if (standing_of(results[i].verdict, hunt_.settings.compile_only) == Standing::kFine) {
        settled.emplace_back(suspect->number, cause);
      } else if (is_same_symptom(cause->result, results[i])) {
        suspect->failing = {programs[i], results[i]};
      }
    }
    for (const auto& [number, cause] : settled) {
      give(number, *cause);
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
      } else if (is_same_symptom(failing.result, results[i]) && !is_too_slow(results[i], options_)) {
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
    std::list<CauseDraft> drafts;
    std::vector<HuntCause> drafted;
    for (const Suspect& suspect : chosen) {
      HuntCause cause{.result = suspect.failing.result, .reduced = suspect.failing.is_reduced};
      if (std::ranges::count(reducible, &suspect.failing) > 0) {
        cause.constructs = generator::constructs_of(suspect.failing.program);
        cause.detailed_constructs = generator::constructs_of(suspect.failing.program, true);
      }
      const auto waiting = std::ranges::find(suspects_, suspect.number, &Suspect::number);
      if (waiting == suspects_.end()) {
        continue;
      }
      if (HuntCause* known = find_cause(hunt_.causes, cause)) {
        give(suspect.number, *known);
      } else if (find_cause(drafted, cause) != nullptr) {
        waiting->failing = suspect.failing;
      } else {
        drafted.push_back(cause);
        drafts.emplace_back(options_, std::move(cause), suspect.number, suspect.failing.program);
      }
    }
    write_reports(drafts, runner_, std::max(seconds - seconds_since(start), 0.0));
    for (CauseDraft& draft : drafts) {
      add_cause(draft);
    }
  }

  // Blame may have shown that it is a known one.
  void add_cause(CauseDraft& draft) {
    HuntCause& cause = draft.cause();
    if (HuntCause* known = find_cause(hunt_.causes, cause)) {
      return give(draft.number(), *known);
    }
    move_cause(cause, draft.folder(), options_.sweep.out);
    options_.say(fmt::format("{} {}: {}", name_of(cause.result.verdict), cause.name, cause.result.signature));
    give(draft.number(), hunt_.causes.emplace_back(std::move(cause)));
    write_hunt(hunt_, options_.sweep.out);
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
