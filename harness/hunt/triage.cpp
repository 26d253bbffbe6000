#include "harness/hunt/triage.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <list>
#include <span>

#include "harness/generator/edits.h"
#include "harness/generator/generate.h"
#include "harness/hunt/cause_files.h"
#include "harness/hunt/causes.h"
#include "harness/hunt/reducer.h"
#include "harness/hunt/steering.h"
#include "harness/results/results_json.h"
#include "harness/results/signature.h"
#include "harness/support/text.h"

namespace kassay {
namespace {

constexpr double kReductionShare = 0.5;  // Of a cause's time. Blame has the rest.
constexpr int kJobsOfReduction = 2;      // If each candidate needs a compile of its own.
constexpr std::size_t kMostTurns = 3;    // Suspects that look unlike mostly turn out to share a few causes.
constexpr std::size_t kMostCauses = 200;
constexpr std::size_t kMostNotes = 30;

// A failing program, or one wrong function of it.
struct Suspect {
  std::int64_t number;
  FailingProgram failing;
  std::optional<FailingProgram> whole;  // For a function, until it has failed alone.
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
      const FailingProgram whole{program.value(), failure.result};
      const std::vector<FailingProgram> functions = wrong_functions(whole);
      for (const FailingProgram& function : functions) {
        suspects_.push_back({failure.number, function, whole});
      }
      if (functions.empty()) {
        suspects_.push_back({failure.number, whole});
      }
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

  void forget(const Suspect& suspect) {
    const std::int64_t number = suspect.number;
    suspects_.remove_if([&](const Suspect& other) { return &other == &suspect; });
    if (std::ranges::count(suspects_, number, &Suspect::number) == 0) {
      std::erase_if(hunt_.waiting, [&](const HuntFailure& failure) { return failure.number == number; });
    }
  }

  // Two bugs may need the same constructs, so the notes say on what else the fault was seen.
  void give(const Suspect& suspect, HuntCause& cause) {
    std::vector<std::string>& notes = cause.result.notes;
    if (cause.programs > 0 && is_miscomputation(cause.result.verdict) && notes.size() < kMostNotes) {
      notes.push_back(fmt::format("also in program {}, with {}: {}", suspect.number,
                                  fmt::join(generator::constructs_of(suspect.failing.program, true), ", "),
                                  first_line(suspect.failing.result.detail)));
    }
    if (counted_.emplace(cause.suite, suspect.number).second &&
        std::ranges::count(cause.numbers, suspect.number) == 0) {
      add_programs(cause, 1, {suspect.number});
    }
    forget(suspect);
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
    std::vector<std::pair<Suspect*, HuntCause*>> settled;
    std::vector<std::pair<Suspect*, HuntCause*>> tried;
    std::vector<EditedProgram> programs;
    for (Suspect& suspect : suspects_) {
      auto [cause, rest] = alibi_for(suspect.failing, causes);
      if (cause != nullptr && !rest) {
        settled.emplace_back(&suspect, cause);
      } else if (cause != nullptr && seconds_left() > 0) {
        tried.emplace_back(&suspect, cause);
        programs.push_back({std::move(*rest), can_share_compile(dialect_, suspect.failing)});
      }
    }
    const std::vector<VariantResult> results = run_together(dialect_, runner_, programs);
    for (std::size_t i = 0; i < tried.size(); ++i) {
      const auto [suspect, cause] = tried[i];
      if (standing_of(results[i].verdict, hunt_.settings.compile_only) == Standing::kFine) {
        settled.emplace_back(suspect, cause);
      } else if (is_same_symptom(cause->result, results[i])) {
        suspect->failing = {programs[i].program, results[i]};
        suspect->whole.reset();
      }
    }
    for (const auto& [suspect, cause] : settled) {
      give(*suspect, *cause);
    }
  }

  // Those that seem to have causes of their own, smallest first.
  std::vector<Suspect*> unlike_suspects() {
    std::vector<std::pair<Suspect*, generator::Program>> parts;
    for (Suspect& suspect : suspects_) {
      parts.emplace_back(&suspect, wrong_part_of(dialect_, suspect.failing).value_or(suspect.failing.program));
    }
    std::ranges::stable_sort(parts, {}, [](const auto& part) {
      return std::pair(generator::constructs_of(part.second).size(), part.second.size());
    });
    std::vector<Suspect*> unlike;
    std::vector<HuntCause> guesses;
    for (const auto& [suspect, part] : parts) {
      const HuntCause guess{.result = suspect->failing.result, .constructs = generator::constructs_of(part)};
      if (find_cause(guesses, guess) == nullptr) {
        unlike.push_back(suspect);
        guesses.push_back(guess);
      }
    }
    return unlike;
  }

  // Those that fail alike once more, and can be reduced. Two kinds leave `chosen`: a time limit that is not met again,
  // which is no finding, and a function that is right alone, whose whole program has the next turn.
  std::vector<FailingProgram*> try_again(std::vector<Suspect*>& chosen) {
    std::vector<generator::Program> programs;
    programs.reserve(chosen.size());
    for (const Suspect* suspect : chosen) {
      programs.push_back(suspect->failing.program);
    }
    const std::vector<VariantResult> results = runner_.run_edited(programs);
    const std::vector<Suspect*> tried = std::exchange(chosen, {});
    std::vector<FailingProgram*> reducible;
    for (std::size_t i = 0; i < tried.size(); ++i) {
      auto& [number, failing, whole] = *tried[i];
      const bool fails_alike = is_same_symptom(failing.result, results[i]);
      if (failing.result.verdict == Verdict::kTimeout && !is_finding(results[i].verdict)) {
        hunt_.gaps.push_back(fmt::format("program {} timed out once, and not again", number));
        forget(*tried[i]);
      } else if (!fails_alike && whole && whole->program.size() > failing.program.size()) {
        failing = *std::exchange(whole, std::nullopt);
      } else {
        chosen.push_back(tried[i]);
        if (fails_alike && !is_too_slow(results[i], options_)) {
          options_.say(fmt::format("Reducing program {}: {}", number, failing.result.signature));
          reducible.push_back(&failing);
        }
      }
    }
    return reducible;
  }

  // As many as the jobs can reduce at once. The time that is left is shared with those that wait.
  void investigate(std::vector<Suspect*> chosen) {
    const std::size_t at_once = std::max(runner_.jobs() / (dialect_.isolates_functions ? 1 : kJobsOfReduction), 1);
    const std::size_t turns = std::min((chosen.size() + at_once - 1) / at_once, kMostTurns);
    const double budget = hunt_.causes.size() < kMostCauses ? options_.cause_seconds * kReductionShare : 0;
    const double seconds = std::min(budget, seconds_left() / static_cast<double>(turns));
    chosen.resize(std::min(chosen.size(), at_once));
    const std::vector<FailingProgram*> reducible = seconds > 0 ? try_again(chosen) : std::vector<FailingProgram*>();
    reduce_programs(dialect_, runner_, reducible, deadline_after(seconds));
    const std::size_t earlier = hunt_.causes.size();
    for (Suspect* suspect : chosen) {
      const auto& [number, failing, whole] = *suspect;
      HuntCause cause{.result = failing.result, .reduced = failing.is_reduced};
      // A function of the matrix is nearly as small as it will go, so it can be told from others with no time at all.
      const bool is_small = budget > 0 && whole && generator::is_in_matrix(number);
      if (std::ranges::count(reducible, &failing) > 0 || (is_small && seconds <= 0)) {
        cause.constructs = generator::constructs_of(failing.program);
        cause.detailed_constructs = generator::constructs_of(failing.program, true);
      }
      HuntCause* known = find_cause(hunt_.causes, cause);
      if (known == nullptr) {
        add_cause(std::move(cause), *suspect);
      } else if (known < hunt_.causes.data() + earlier) {
        give(*suspect, *known);
      }
      // One that is like a cause of this turn gets an alibi in the next.
    }
  }

  void add_cause(HuntCause cause, const Suspect& suspect) {
    write_cause(options_, cause, suspect.number, suspect.failing.program);
    options_.say(fmt::format("{} {}: {}", name_of(cause.result.verdict), cause.name, cause.result.signature));
    give(suspect, hunt_.causes.emplace_back(std::move(cause)));
    write_hunt(hunt_, options_.sweep.out);
  }

  const HuntOptions& options_;
  const generator::Dialect& dialect_;
  ProgramRunner& runner_;
  HuntResults& hunt_;
  Clock::time_point deadline_;
  std::list<Suspect> suspects_;
  std::set<std::pair<std::string, std::int64_t>> counted_;  // By suite: a program counts once for a cause.
};

}  // namespace

void triage(const HuntOptions& options, ProgramRunner& runner, HuntResults& hunt, Clock::time_point deadline) {
  Triage(options, runner, hunt, deadline).run();
}

}  // namespace kassay
