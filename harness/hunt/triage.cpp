#include "harness/hunt/triage.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <atomic>

#include "harness/generator/edits.h"
#include "harness/generator/generate.h"
#include "harness/hunt/cause_files.h"
#include "harness/hunt/causes.h"
#include "harness/hunt/needs.h"
#include "harness/hunt/reducer.h"
#include "harness/results/results_json.h"
#include "harness/results/signature.h"
#include "harness/support/text.h"

namespace kassay {
namespace {

constexpr double kReductionShare = 0.5;  // Of a cause's time. Blame has the rest.
constexpr int kJobsOfReduction = 2;      // If each candidate needs a compile of its own.
constexpr int kMostJobsOfReduction = 4;  // More would mostly try what an earlier candidate makes needless.
constexpr std::size_t kMostTurns = 2;    // Suspects that look unlike mostly turn out to share a few causes.
constexpr std::size_t kMostSuspectsLeft = 1000;
constexpr std::size_t kMostCauses = 200;
constexpr std::size_t kMostNotes = 30;

}  // namespace

Triage::Triage(const HuntOptions& options, ProgramRunner& runner, HuntResults& hunt, std::function<int()> jobs)
    : options_(options),
      dialect_(generator::dialect_for(options.toolchain)),
      runner_(runner),
      hunt_(hunt),
      jobs_(std::move(jobs)) {}

void Triage::add(const HuntFailure& failure, const generator::Program& program) {
  FailingProgram whole{program, failure.result, failure.fails_in_passes};
  const std::vector<FailingProgram> functions = wrong_functions(whole);
  for (const FailingProgram& function : functions) {
    suspects_.push_back({failure.number, function, whole});
  }
  if (functions.empty()) {
    suspects_.push_back({failure.number, std::move(whole)});
  }
}

void Triage::work(Clock::time_point last_turn, Clock::time_point deadline) {
  deadline_ = deadline;
  const JobShare::Claim claim = runner_.share().take();
  give_suspects_to(hunt_.causes);
  while (!suspects_.empty() && (Clock::now() < last_turn || suspects_.size() > kMostSuspectsLeft)) {
    const std::size_t known = hunt_.causes.size();
    take_turn();
    for (Suspect& suspect : suspects_) {
      suspect.has_met_causes = false;
    }
    give_suspects_to(std::span(hunt_.causes).subspan(known));
  }
  std::erase_if(counted_,
                [&](const auto& one) { return std::ranges::count(suspects_, one.second, &Suspect::number) == 0; });
}

void Triage::finish(Clock::time_point deadline) { work(Clock::time_point::max(), deadline); }

double Triage::seconds_left() const { return std::max(-seconds_since(deadline_), 0.0); }

void Triage::forget(const Suspect& suspect) {
  const std::int64_t number = suspect.number;
  suspects_.remove_if([&](const Suspect& other) { return &other == &suspect; });
  if (std::ranges::count(suspects_, number, &Suspect::number) == 0) {
    std::erase_if(hunt_.waiting, [&](const HuntFailure& failure) { return failure.number == number; });
  }
}

// Two bugs may need the same constructs, so the notes say on what else the fault was seen.
void Triage::give(const Suspect& suspect, HuntCause& cause) {
  std::vector<std::string>& notes = cause.result.notes;
  if (cause.programs > 0 && is_miscomputation(cause.result.verdict) && notes.size() < kMostNotes) {
    notes.push_back(fmt::format("also in program {}, with {}: {}", suspect.number,
                                fmt::join(generator::constructs_of(suspect.failing.program, true), ", "),
                                first_line(suspect.failing.result.detail)));
  }
  if (counted_.emplace(cause.suite, suspect.number).second && std::ranges::count(cause.numbers, suspect.number) == 0) {
    add_programs(cause, 1, {suspect.number});
  }
  forget(suspect);
}

Triage::Alibi Triage::alibi_for(const FailingProgram& failing, std::span<HuntCause> causes) const {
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
void Triage::give_suspects_to(std::span<HuntCause> causes) {
  std::vector<std::pair<Suspect*, HuntCause*>> settled;
  std::vector<std::pair<Suspect*, HuntCause*>> tried;
  std::vector<EditedProgram> programs;
  for (Suspect& suspect : suspects_) {
    if (std::exchange(suspect.has_met_causes, true) || causes.empty()) {
      continue;
    }
    auto [cause, rest] = alibi_for(suspect.failing, causes);
    if (cause != nullptr && !rest) {
      settled.emplace_back(&suspect, cause);
    } else if (cause != nullptr && seconds_left() > 0) {
      tried.emplace_back(&suspect, cause);
      programs.push_back(edit_of(dialect_, suspect.failing, std::move(*rest)));
    }
  }
  const std::vector<VariantResult> results = run_together(dialect_, runner_, programs, jobs_());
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

// Those that seem to have causes of their own. First come those that seem to stand for the most others, then the small.
std::vector<Triage::Suspect*> Triage::unlike_suspects() {
  struct Guess {
    Suspect* suspect;
    Constructs constructs;
    int size;
    int alike = 0;
  };
  std::vector<Guess> guesses;
  for (Suspect& suspect : suspects_) {
    const auto part = wrong_part_of(dialect_, suspect.failing).value_or(suspect.failing.program);
    guesses.push_back({&suspect, generator::constructs_of(part), part.size()});
  }
  std::ranges::stable_sort(guesses, {}, [](const Guess& one) { return std::pair(one.constructs.size(), one.size); });
  std::vector<Guess> distinct;
  std::vector<HuntCause> causes;
  for (const Guess& guess : guesses) {
    const HuntCause cause{.result = guess.suspect->failing.result, .constructs = guess.constructs};
    if (const HuntCause* like = find_cause(causes, cause)) {
      ++distinct[like - causes.data()].alike;
    } else {
      distinct.push_back(guess);
      causes.push_back(cause);
    }
  }
  std::ranges::stable_sort(distinct, std::greater(), &Guess::alike);
  std::vector<Suspect*> unlike(distinct.size());
  std::ranges::transform(distinct, unlike.begin(), &Guess::suspect);
  return unlike;
}

// As many as the jobs can reduce at once, and before them the quick ones. The time that is left is shared with those
// that wait.
void Triage::take_turn() {
  std::vector<Suspect*> chosen = unlike_suspects();
  const auto slow = std::ranges::stable_partition(chosen, [](Suspect* one) { return one->failing.fails_in_passes; });
  const int jobs = jobs_();
  const std::size_t at_once = std::max(jobs / (dialect_.isolates_functions ? 1 : kJobsOfReduction), 1);
  const std::size_t turns = std::clamp<std::size_t>((slow.size() + at_once - 1) / at_once, 1, kMostTurns);
  const double budget = hunt_.causes.size() < kMostCauses ? options_.cause_seconds * kReductionShare : 0;
  const double seconds = std::min(budget, seconds_left() / static_cast<double>(turns));
  chosen.resize(chosen.size() - slow.size() + std::min(slow.size(), at_once));
  const std::vector<Retrial> retrials =
      seconds > 0 ? reduce(chosen, jobs, deadline_after(seconds)) : std::vector(chosen.size(), Retrial::kNotTried);
  const std::size_t earlier_causes = hunt_.causes.size();
  for (std::size_t i = 0; i < chosen.size(); ++i) {
    // One that got no job in time has the next turn.
    if (retrials[i] != Retrial::kNotTried || seconds <= 0) {
      name_cause(*chosen[i], retrials[i], earlier_causes);
    }
  }
}

// Runs each once more, and reduces those that fail alike. One that ends leaves its jobs to the others.
std::vector<Triage::Retrial> Triage::reduce(const std::vector<Suspect*>& chosen, int jobs, Clock::time_point deadline) {
  std::vector<Retrial> retrials(chosen.size(), Retrial::kNotTried);
  std::atomic<int> unfinished = static_cast<int>(chosen.size());
  const auto own_jobs = [&] { return std::clamp(jobs / unfinished, 1, kMostJobsOfReduction); };
  std::mutex saying;
  runner_.in_parallel(chosen.size(), jobs, [&](std::size_t i, SharedMemory& stage) {
    if (i > 0 && Clock::now() >= deadline) {
      return;
    }
    FailingProgram& failing = chosen[i]->failing;
    const VariantResult again = runner_.run_edited(failing.program, stage);
    if (is_same_symptom(failing.result, again)) {
      retrials[i] = Retrial::kFailsAlike;
    } else {
      retrials[i] = is_finding(again.verdict) ? Retrial::kFailsOtherwise : Retrial::kPasses;
    }
    if (retrials[i] == Retrial::kFailsAlike && !is_too_slow(again, options_)) {
      std::unique_lock lock(saying);
      options_.say(fmt::format("Reducing program {}: {}", chosen[i]->number, failing.result.signature));
      lock.unlock();
      reduce_program(dialect_, runner_, failing, own_jobs, deadline);
      chosen[i]->needed = needed_constructs(dialect_, runner_, failing, own_jobs());
    }
    --unfinished;
  });
  return retrials;
}

void Triage::name_cause(Suspect& suspect, Retrial retrial, std::size_t earlier_causes) {
  FailingProgram& failing = suspect.failing;
  if (failing.result.verdict == Verdict::kTimeout && retrial == Retrial::kPasses) {
    hunt_.gaps.push_back(fmt::format("program {} timed out once, and not again", suspect.number));
    return forget(suspect);
  }
  const bool needs_others = retrial == Retrial::kPasses || retrial == Retrial::kFailsOtherwise;
  if (needs_others && suspect.whole && suspect.whole->program.size() > failing.program.size()) {
    failing = *std::exchange(suspect.whole, std::nullopt);
    return;
  }
  HuntCause cause{.result = failing.result, .reduced = failing.is_reduced};
  // A function of the matrix is nearly as small as it will go, so it can be told from others with no time at all.
  const bool is_small = options_.cause_seconds > 0 && hunt_.causes.size() < kMostCauses && suspect.whole &&
                        generator::is_in_matrix(dialect_, suspect.number);
  const bool was_reduced = retrial == Retrial::kFailsAlike && !is_too_slow(failing.result, options_);
  cause.guessed = is_small && retrial == Retrial::kNotTried;
  if (was_reduced || cause.guessed) {
    cause.constructs = was_reduced ? suspect.needed : generator::narrow_constructs_of(failing.program);
    cause.detailed_constructs = generator::constructs_of(failing.program, true);
  }
  HuntCause* known = find_cause(hunt_.causes, cause);
  if (known == nullptr) {
    write_cause(options_, cause, suspect.number, failing.program);
    options_.say(fmt::format("{} {}: {}", name_of(cause.result.verdict), cause.name, cause.result.signature));
    give(suspect, hunt_.causes.emplace_back(std::move(cause)));
    write_hunt(hunt_, options_.sweep.out);
  } else if (known < hunt_.causes.data() + earlier_causes) {
    give(suspect, *known);
  }
  // One that is like a cause of this turn gets an alibi in the next.
}

}  // namespace kassay
