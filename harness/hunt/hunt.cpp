#include "harness/hunt/hunt.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>

#include <algorithm>

#include "harness/history/known_issues.h"
#include "harness/hunt/cause_files.h"
#include "harness/hunt/causes.h"
#include "harness/hunt/program_source.h"
#include "harness/hunt/steering.h"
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
constexpr double kBatchSeconds = 15;
constexpr int kProgramsOfJob = 6;  // In a batch, even if that takes longer.
constexpr double kProgressSeconds = 10;
constexpr double kTriageShare = 0.3;       // Of --seconds, kept back while failures or reports wait.
constexpr double kRoundTriageShare = 0.3;  // Of the time that is left, for reducing after a round.
constexpr double kLastTriageShare = 0.6;   // The same at the end. Reports have the rest.
constexpr double kBudgetsOfPlenty = 4;     // With less time left, reports wait until the search is over.
constexpr double kNoLimit = 1e9;
constexpr std::size_t kMostMessages = 50;

// Rounds start short, so that steering soon avoids a common fault.
std::int64_t round_end(std::int64_t programs, bool steers) {
  std::int64_t end = steers ? kFirstRound : kLongestRound;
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
    const HuntResults baseline = read_hunt(options.baseline);
    if (baseline.toolchain != options.toolchain) {
      throw UsageError(
          fmt::format("--baseline {}: that hunt was of {}", options.baseline.string(), baseline.toolchain));
    }
    for (HuntCause cause : baseline.causes) {
      for (std::string* path : {&cause.suite, &cause.report}) {
        *path = path->empty() ? "" : fs::relative(options.baseline / *path, fs::absolute(out)).string();
      }
      cause.detailed_constructs = constructs_to_avoid(cause);
      cause.programs = 0;
      cause.numbers.clear();
      cause.is_new = false;
      // One that was never reduced would take in every failure that there is no time for.
      if (cause.reduced || !cause.constructs.empty() || names_its_cause(cause.result)) {
        hunt.causes.push_back(std::move(cause));
      }
    }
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

class Hunter {
 public:
  Hunter(const HuntOptions& options, HuntResults& hunt)
      : options_(options),
        dialect_(generator::dialect_for(options.toolchain)),
        hunt_(hunt),
        runner_(dialect_, options.sweep),
        earlier_seconds_(hunt.seconds),
        deadline_(deadline_after(options.seconds > 0 ? options.seconds - hunt.seconds : kNoLimit)),
        batch_size_(runner_.jobs()) {}

  void run() {
    if (hunt_.programs == 0) {
      take_over_baseline();
    }
    if (hunt_.programs == 0 || round_end(hunt_.programs - 1, options_.steers) == hunt_.programs) {
      end_round();
    }
    while (hunt_.programs < program_quota(options_) && has_time()) {
      const std::int64_t end = round_end(hunt_.programs, options_.steers);
      if (!try_batch(std::min(end, program_quota(options_)) - hunt_.programs)) {
        break;
      }
      if (hunt_.programs == end) {
        end_round();
      }
      save();
    }
    triage(options_, runner_, hunt_, deadline_after(seconds_left() * kLastTriageShare));
    report_causes();
  }

  void save() {
    hunt_.seconds = earlier_seconds_ + seconds_since(start_);
    write_hunt(hunt_, options_.sweep.out);
  }

 private:
  // A cause that is fixed, or can no longer be tried, would take in every new fault in its constructs.
  // The others are copied, so that only the latest hunt of a series need be kept.
  void take_over_baseline() {
    const fs::path& out = options_.sweep.out;
    std::vector<HuntCause> left;
    for (HuntCause cause : hunt_.causes) {
      const fs::path suite = fs::weakly_canonical(out / cause.suite);
      if (!fs::exists(suite)) {
        options_.say(fmt::format("{} is gone, so its cause will count as new", suite.string()));
        continue;
      }
      const Verdict now = runner_.run_suite(suite).variants.front().verdict;
      if (now == Verdict::kPass || (now == Verdict::kCompiled && is_compile_failure(cause.result.verdict))) {
        hunt_.fixed.push_back(fmt::format("{}: {}", cause.name, cause.result.signature));
        continue;
      }
      if (!cause.suite.starts_with("causes/")) {
        move_cause(cause, out, out);
      }
      left.push_back(std::move(cause));
    }
    hunt_.causes = std::move(left);
  }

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

  [[nodiscard]] bool has_time() const {
    const auto is_puzzle = [&](const HuntFailure& failure) {
      return !names_its_cause(failure.result) || find_cause(hunt_.causes, {.result = failure.result}) == nullptr;
    };
    const bool keeps_back =
        std::ranges::any_of(hunt_.waiting, is_puzzle) ||
        std::ranges::any_of(hunt_.causes, [&](const HuntCause& cause) { return is_owed_report(cause); });
    return seconds_left() > (keeps_back ? kTriageShare * options_.seconds : 0);
  }

  void end_round() {
    triage(options_, runner_, hunt_, deadline_after(seconds_left() * kRoundTriageShare));
    if (seconds_left() > kBudgetsOfPlenty * options_.cause_seconds) {
      report_causes();
    }
    if (options_.steers) {
      hunt_.steering = steering_after(hunt_);
    }
  }

  // False if there is no use in going on.
  bool try_batch(std::int64_t most) {
    const auto start = Clock::now();
    const DrawnPrograms drawn = draw_programs(options_, hunt_.steering, hunt_.next_number, std::min(most, batch_size_));
    const RunResults run = runner_.run(drawn.programs);
    if (std::ranges::all_of(run.variants,
                            [](const VariantResult& result) { return result.verdict == Verdict::kError; })) {
      record(drawn, run);
      return false;
    }
    watch_some(drawn);
    record(drawn, run);
    choose_batch_size(seconds_since(start) / static_cast<double>(drawn.programs.size()));
    if (seconds_since(shown_) >= kProgressSeconds) {
      shown_ = Clock::now();
      const auto causes =
          std::ranges::count_if(hunt_.causes, [](const HuntCause& cause) { return cause.programs > 0; });
      options_.say(fmt::format("{:.0f} s: {}, {}, {} waiting", earlier_seconds_ + seconds_since(start_),
                               counted(hunt_.programs, "program"), counted(causes, "cause"), hunt_.waiting.size()));
    }
    return true;
  }

  // Long enough to keep the jobs busy while the slowest program ends, and short enough to keep to the deadline.
  void choose_batch_size(double seconds_each) {
    const double wanted = std::max(kBatchSeconds, seconds_each * kProgramsOfJob * runner_.jobs());
    const double seconds = std::clamp(seconds_left() / 2, 0.0, wanted);
    batch_size_ =
        std::clamp<std::int64_t>(static_cast<std::int64_t>(seconds / seconds_each), runner_.jobs(), 16 * batch_size_);
  }

  void watch_some(const DrawnPrograms& drawn) {
    if (!dialect_.shows_passes || !hunt_.settings.bundle.empty()) {
      return;
    }
    std::size_t due = 0;
    for (std::int64_t count = hunt_.programs; count < hunt_.programs + std::ssize(drawn.programs); ++count) {
      due += count % (count < kLongestRound ? kOneIsWatched : kOneIsWatchedLater) == 0 ? 1 : 0;
    }
    const std::vector<NamedProgram> watched = least_watched(hunt_.coverage, drawn.programs, due);
    const auto passes = runner_.watch_passes(watched);
    for (std::size_t i = 0; i < watched.size(); ++i) {
      count_passes(hunt_.coverage, watched[i].program, passes[i]);
    }
  }

  void record(const DrawnPrograms& drawn, const RunResults& run) {
    for (std::size_t i = 0; i < drawn.programs.size(); ++i) {
      const generator::Program& program = drawn.programs[i].program;
      const VariantResult& result = run.variants[i];
      ++hunt_.counts[result.verdict];
      hunt_.functions += std::ssize(generator::function_bounds(program)) - 1;
      count_constructs(hunt_.coverage, program);
      if (is_finding(result.verdict)) {
        hunt_.waiting.push_back({drawn.numbers[i], result});
        hunt_.waiting.back().result.log.clear();
      } else if (result.verdict == Verdict::kUnsupported) {
        const std::string message = signature_of(result.detail);
        const bool has_room = hunt_.refusals.contains(message) || hunt_.refusals.size() < kMostMessages;
        ++hunt_.refusals[has_room ? message : "others"];
      } else if (standing_of(result.verdict, hunt_.settings.compile_only) == Standing::kUntold) {
        note_gap(fmt::format("{}: {}", name_of(result.verdict), first_line(result.detail)));
      }
    }
    hunt_.programs += std::ssize(drawn.programs);
    hunt_.next_number = drawn.next_number;
    note_compiler(run);
  }

  void note_gap(const std::string& gap) {
    if (hunt_.gaps.size() < kMostMessages && std::ranges::count(hunt_.gaps, gap) == 0) {
      hunt_.gaps.push_back(gap);
    }
  }

  void note_compiler(const RunResults& run) {
    for (const CompilerInfo& compiler : run.compilers) {
      if (std::ranges::count(hunt_.compilers, compiler.identity, &CompilerInfo::identity) == 0) {
        hunt_.compilers.push_back(compiler);
      }
    }
    if (hunt_.compilers.size() > 1) {
      note_gap("the compiler changed during the hunt");
    }
    hunt_.devices = run.devices.empty() ? hunt_.devices : run.devices;
  }

  const HuntOptions& options_;
  const generator::Dialect& dialect_;
  HuntResults& hunt_;
  ProgramRunner runner_;
  Clock::time_point start_ = Clock::now();
  Clock::time_point shown_ = start_;
  double earlier_seconds_;
  Clock::time_point deadline_;
  std::int64_t batch_size_;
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
