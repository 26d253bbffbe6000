#include "harness/hunt/hunt.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>

#include <algorithm>

#include "harness/history/known_issues.h"
#include "harness/hunt/baseline.h"
#include "harness/hunt/cause_files.h"
#include "harness/hunt/causes.h"
#include "harness/hunt/search.h"
#include "harness/hunt/steering.h"
#include "harness/hunt/tally.h"
#include "harness/hunt/triage.h"
#include "harness/results/out_folder.h"
#include "harness/results/results_json.h"
#include "harness/results/signature.h"
#include "harness/support/error.h"
#include "harness/support/interrupt.h"
#include "harness/support/text.h"

namespace kassay {
namespace {

constexpr std::int64_t kFirstRound = 64;
constexpr std::int64_t kLongestRound = 512;
// A watched compile costs as much as three others, and tells less once steering has something to go by.
constexpr std::int64_t kOneIsWatched = 8;
constexpr std::int64_t kOneIsWatchedLater = 32;
constexpr int kErrorsToGiveUp = 16;  // In a row.
constexpr double kProgressSeconds = 10;
constexpr double kKeptBackShare = 0.3;  // Of --seconds, while failures or reports wait.
constexpr double kKeptBackBudgets = 3;  // But no more than so many causes' time.
constexpr double kLeastKeptBackSeconds = 60;
constexpr double kRoundTurnsShare = 0.1;        // Of the time that is left after a round, for beginning to reduce.
constexpr double kRoundTriageShare = 0.3;       // For ending that.
constexpr double kLastTriageShare = 0.6;        // The same at the end. Reports have the rest.
constexpr double kBudgetsOfPlenty = 4;          // With less time left, reports wait until the search is over.
constexpr double kSecondsBetweenReports = 600;  // They hold up the search.
constexpr double kNoLimit = 1e9;

// Rounds start short, so that steering soon avoids a common fault.
std::int64_t round_end(std::int64_t programs) {
  std::int64_t end = kFirstRound;
  while (end <= programs && end < kLongestRound) {
    end *= 2;
  }
  return end > programs ? end : (programs / kLongestRound + 1) * kLongestRound;
}

HuntResults hunt_to_continue(const HuntOptions& options) {
  const fs::path& out = options.sweep.out;
  HuntResults hunt{
      .toolchain = options.toolchain, .mode = options.mode, .settings = options.sweep.settings, .shard = options.shard};
  if (options.sweep.resume && holds_hunt(out)) {
    const auto choices = [](const HuntResults& one) {
      return Json{one.toolchain, one.mode, one.settings, one.settings.seed, one.shard.index, one.shard.count};
    };
    HuntResults earlier = read_hunt(out);
    if (choices(earlier) != choices(hunt)) {
      throw UsageError(fmt::format(
          "--resume: the hunt in {} had another toolchain, seed, mode, shard or compiler, or other settings",
          out.string()));
    }
    return earlier;
  }
  if (!options.baseline.empty()) {
    hunt.causes = causes_of_baseline(options);
  }
  return hunt;
}

Descriptor locked_folder(const fs::path& out) {
  std::error_code error;
  fs::create_directories(out, error);
  Descriptor folder(open(out.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!folder) {
    throw UsageError(fmt::format("{}: cannot use this folder for results: {}", out.string(), error.message()));
  }
  if (flock(folder.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    throw UsageError(out.string() + ": another hunt is writing to this folder");
  }
  return folder;
}

// While a round's failures are reduced, the next round runs. So what a round shows steers the round after the next.
class Hunter {
 public:
  Hunter(const HuntOptions& options, HuntResults& hunt)
      : options_(options),
        dialect_(generator::dialect_for(options.toolchain)),
        hunt_(hunt),
        runner_(dialect_, options.sweep),
        search_(options, runner_),
        triage_(options, runner_, hunt, [this] { return jobs_for_triage(); }),
        earlier_seconds_(hunt.seconds),
        deadline_(deadline_after(options.seconds > 0 ? options.seconds - hunt.seconds : kNoLimit)),
        drawn_(hunt.programs),
        next_to_draw_(hunt.next_number) {}

  void run() {
    if (hunt_.programs == 0) {
      take_over_baseline(options_, runner_, hunt_);
      steer_from(0);
    }
    for (const HuntFailure& failure : hunt_.waiting) {
      triage_.add(failure, program_of(dialect_, hunt_.settings.seed, failure));
    }
    set_end_of_search();
    draw_round();
    if (hunt_.programs > 0 && round_end(hunt_.programs - 1) == hunt_.programs) {
      end_round();
    } else {
      draw_round();
    }
    while (const auto tried = search_.next()) {
      record(*tried);
      set_end_of_search();
      if (round_end(hunt_.programs - 1) == hunt_.programs) {
        end_round();
      }
    }
    triage_.finish(deadline_after(seconds_left() * kLastTriageShare));
    report_causes();
  }

  void save() {
    hunt_.seconds = earlier_seconds_ + seconds_since(start_);
    write_hunt(hunt_, options_.sweep.out);
  }

 private:
  [[nodiscard]] double seconds_left() const { return -seconds_since(deadline_); }

  [[nodiscard]] bool is_owed_report(const HuntCause& cause) const {
    return cause.is_new && cause.report.empty() && !reported_.contains(cause.suite);
  }

  // Blame may show that a cause is an earlier one.
  void report_causes() {
    std::vector<HuntCause*> owed;
    for (HuntCause& cause : hunt_.causes) {
      if (is_owed_report(cause)) {
        owed.push_back(&cause);
        reported_.insert(cause.suite);
      }
    }
    if (owed.empty()) {
      return;
    }
    search_.wait_until_idle();
    write_reports(options_, runner_, owed, deadline_);
    std::vector<HuntCause> distinct;
    for (const HuntCause& cause : hunt_.causes) {
      const bool is_blamed = std::ranges::count(owed, &cause) > 0 && !cause.pass.empty();
      if (HuntCause* earlier = is_blamed ? find_cause(distinct, cause) : nullptr) {
        add_programs(*earlier, cause.programs, cause.numbers);
      } else {
        distinct.push_back(cause);
      }
    }
    hunt_.causes = std::move(distinct);
  }

  // A compiler with many faults would else leave no time to look for the rare ones.
  int jobs_for_triage() { return search_.has_queue() ? std::max(runner_.jobs() / 2, 1) : runner_.jobs(); }

  void set_end_of_search() {
    const auto is_puzzle = [&](const HuntFailure& failure) {
      return !names_its_cause(failure.result) || find_cause(hunt_.causes, {.result = failure.result}) == nullptr;
    };
    const bool keeps_back =
        std::ranges::any_of(hunt_.waiting, is_puzzle) ||
        std::ranges::any_of(hunt_.causes, [&](const HuntCause& cause) { return is_owed_report(cause); });
    const double most = std::max(kKeptBackBudgets * options_.cause_seconds, kLeastKeptBackSeconds);
    const double kept_back = keeps_back ? std::min(kKeptBackShare * options_.seconds, most) : 0;
    search_.end_at(deadline_after(seconds_left() - kept_back));
  }

  // A hunt that is resumed at the end of a round may have done this already.
  void steer_from(std::int64_t programs) {
    hunt_.steering.try_emplace(programs, options_.steers ? steering_after(hunt_) : Steering());
    while (hunt_.steering.size() > 1 && std::next(hunt_.steering.begin())->first <= hunt_.programs) {
      hunt_.steering.erase(hunt_.steering.begin());
    }
  }

  void draw_round() {
    const std::int64_t count = std::min(round_end(drawn_), program_quota(options_)) - drawn_;
    if (count <= 0 || search_.has_ended()) {
      return;
    }
    const auto later = hunt_.steering.upper_bound(drawn_);
    const Steering steering = later == hunt_.steering.begin() ? Steering() : std::prev(later)->second;
    std::vector<DrawnProgram> programs = draw_programs(options_, steering, next_to_draw_, count);
    if (programs.empty()) {
      return;
    }
    choose_watched(programs);
    drawn_ += std::ssize(programs);
    next_to_draw_ = programs.back().number + 1;
    search_.add(std::move(programs));
  }

  void choose_watched(std::vector<DrawnProgram>& programs) const {
    if (!dialect_.shows_passes) {
      return;
    }
    std::vector<Constructs> constructs;
    constructs.reserve(programs.size());
    for (const DrawnProgram& drawn : programs) {
      constructs.push_back(generator::constructs_of(drawn.named.program));
    }
    const std::size_t one_in = drawn_ < kLongestRound ? kOneIsWatched : kOneIsWatchedLater;
    for (const std::size_t place : least_watched(hunt_.coverage, constructs, (programs.size() + one_in - 1) / one_in)) {
      programs[place].is_watched = true;
    }
  }

  void end_round() {
    if (!search_.has_ended()) {
      triage_.work(deadline_after(seconds_left() * kRoundTurnsShare),
                   deadline_after(seconds_left() * kRoundTriageShare));
    }
    if (seconds_since(reported_at_) > kSecondsBetweenReports &&
        seconds_left() > kBudgetsOfPlenty * options_.cause_seconds && !search_.has_ended()) {
      report_causes();
      reported_at_ = Clock::now();
    }
    steer_from(round_end(hunt_.programs));
    draw_round();
    save();
  }

  void record(const TriedProgram& tried) {
    const std::size_t waiting = hunt_.waiting.size();
    count_program(hunt_, tried);
    for (const HuntFailure& failure : std::span(hunt_.waiting).subspan(waiting)) {
      triage_.add(failure, only_functions(tried.drawn.named.program, failure.functions));
    }
    const bool is_error = tried.run.variants.front().verdict == Verdict::kError;
    errors_in_row_ = is_error ? errors_in_row_ + 1 : 0;
    if (errors_in_row_ == kErrorsToGiveUp) {
      search_.end_at(Clock::now());
    }
    if (hunt_.programs == 1) {
      save();
    }
    if (seconds_since(shown_) >= kProgressSeconds) {
      shown_ = Clock::now();
      save();
      const auto causes =
          std::ranges::count_if(hunt_.causes, [](const HuntCause& cause) { return cause.programs > 0; });
      options_.say(fmt::format("{:.0f} s: {}, {}, {} waiting", hunt_.seconds, counted(hunt_.programs, "program"),
                               counted(causes, "cause"), hunt_.waiting.size()));
    }
  }

  const HuntOptions& options_;
  const generator::Dialect& dialect_;
  HuntResults& hunt_;
  ProgramRunner runner_;
  Search search_;
  Triage triage_;
  Clock::time_point start_ = Clock::now();
  Clock::time_point shown_ = start_;
  Clock::time_point reported_at_ = start_;
  double earlier_seconds_;
  Clock::time_point deadline_;
  std::int64_t drawn_;  // With those that have been recorded.
  std::int64_t next_to_draw_;
  int errors_in_row_ = 0;
  std::set<std::string> reported_;  // The suites whose reports have been tried.
};

}  // namespace

HuntResults run_hunt(const HuntOptions& options) {
  generator::dialect_for(options.toolchain);
  check_out_folder(options.sweep.out);
  HuntResults hunt = hunt_to_continue(options);
  apply_known_issues(hunt, options.known, options.series);
  const Descriptor lock = locked_folder(options.sweep.out);
  Hunter hunter(options, hunt);
  hunt.interrupted = true;
  try {
    hunter.run();
    hunt.interrupted = false;
  } catch (const Interrupted&) {
    options.say("Interrupted; --resume goes on from here");
  }
  apply_known_issues(hunt, options.known, options.series);
  hunter.save();
  return hunt;
}

void apply_known_issues(HuntResults& hunt, const fs::path& file, const std::string& series) {
  RunResults run{.series = series};
  for (const HuntCause& cause : hunt.causes) {
    run.variants.push_back(cause.result);
  }
  const std::string today = utc_now().substr(0, std::string_view("2026-01-31").size());
  apply_known_issues(run, file.empty() ? std::vector<KnownIssue>() : load_known_issues(file), today);
  for (std::size_t i = 0; i < hunt.causes.size(); ++i) {
    hunt.causes[i].result = run.variants[i];
  }
}

}  // namespace kassay
