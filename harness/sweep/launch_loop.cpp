#include "harness/sweep/launch_loop.h"

#include <fmt/format.h>

#include <cstring>
#include <ranges>
#include <set>

#include "harness/suite/npy.h"
#include "harness/support/hash.h"
#include "harness/support/text.h"
#include "harness/sweep/causes.h"
#include "harness/sweep/precision_hint.h"
#include "harness/sweep/timing.h"

namespace kassay {
namespace {

constexpr std::int64_t kLargestBatchBytes = 256 << 20;
// A result that is always wrong gets this many more chances to show that it is a race.
constexpr int kLaunchesToConfirm = 12;
constexpr int kLaunchesToConfirmLarge = 2;
constexpr int kLateLaunchesToConfirm = 3;
// Contention and late inputs slow a launch several times over. What they show, they show on any dense input.
constexpr std::ptrdiff_t kSlowedKinds = 2;
constexpr std::int64_t kFirstWrappingOffset = std::int64_t{1} << 31;
constexpr std::int64_t kLargestExplainedImage = 64 << 20;
constexpr const char* kNoFences = "no buffer lay next to an unmapped page, so an unused stray read may not show";
constexpr std::size_t kLongestLaunchLog = 1U << 20U;

// Faults that only the worker could see.
std::vector<Fault> violations_in(const Json& reply) {
  std::vector<Fault> faults;
  for (const auto& violation : reply.value("violations", Json::array())) {
    const std::string what = violation.at("what");
    faults.push_back({.arg = violation.at("arg"),
                      .what = what,
                      .detail = what + ": " + violation.value("detail", ""),
                      .strayed = true});
  }
  return faults;
}

class LaunchLoop {
 public:
  LaunchLoop(const Invocation& invocation, TestData& data, const Launcher& launch, SharedMemory& stage,
             const SweepOptions& options, LaunchSite site)
      : invocation_(invocation), data_(data), launch_(launch), stage_(stage), options_(options), site_(site) {
    const Suite& suite = *invocation.suite;
    done_.notes = data.notes();
    record_.blind_spot = data.blind_spot();
    record_.must_see = options.settings.must_see > 0 ? options.settings.must_see : suite.must_see;
    record_.unsupported_if = suite.unsupported_if;
    if (options.caller && std::exchange(fences_, false)) {
      done_.add_note(fmt::format("{}: it would end the calling process, so only `kassay run` tries that", kNoFences));
    }
  }

  Launches run() && {
    for (const auto& test_case : data_.cases() | std::views::take(options_.most_input_kinds)) {
      launch_on(test_case, options_.settings.launches);
    }
    if (!record_.broken && !record_.faults.empty()) {
      confirm(*first_failed_case_);
    }
    note_memory();
    if (!record_.broken) {
      done_.output_hash = output_hashes_.digest();
    }
    if (is_always_wrong() && !failures_.empty() && !record_.reads_unwritten_shared_memory) {
      record_.precision_hint = precision_hint(invocation_, data_, failures_);
    }
    record_smallest_errors();
    if (options_.time && !record_.broken && !record_.stray_read && record_.faults.empty()) {
      time();
    }
    return std::move(done_);
  }

 private:
  [[nodiscard]] bool is_small() const { return invocation_.image_bytes <= kLargestExplainedImage; }
  [[nodiscard]] bool is_always_wrong() const {
    return !record_.broken && !record_.faults.empty() && !record_.is_flaky();
  }

  void confirm(const TestCase& test_case) {
    if (record_.failed_only_late()) {
      for (int i = 0; i < kLateLaunchesToConfirm && !record_.broken; ++i) {
        launch_batch(test_case, {Conditions{.late = true}});
      }
      return;
    }
    const bool was_poisoned = std::exchange(poisons_shared_memory_, false);
    if (was_poisoned && record_.mostly_fails() && causes_.is_right_with_zeros_in_shared_memory(test_case)) {
      record_.reads_unwritten_shared_memory = true;
      return;
    }
    // Now a race can be right by what the launch before it left in shared memory.
    if (is_always_wrong() && (is_small() || was_poisoned)) {
      launch_on(test_case, is_small() ? kLaunchesToConfirm : kLaunchesToConfirmLarge);
    }
  }

  void launch_on(const TestCase& test_case, int launches) {
    const auto batch = static_cast<int>(
        std::clamp<std::int64_t>(kLargestBatchBytes / invocation_.image_bytes, 1, options_.launches_in_batch));
    for (int done = 0; done < launches && !record_.broken;) {
      std::vector<Conditions> conditions;
      for (int number = done; number < std::min(done + batch, launches); ++number) {
        conditions.push_back(conditions_of(test_case, number));
      }
      if (launch_batch(test_case, conditions)) {
        done += batch;
      }
    }
  }

  // Of each three launches on an input, the first is plain.
  [[nodiscard]] Conditions conditions_of(const TestCase& test_case, int number) const {
    const std::ptrdiff_t kind = &test_case - data_.cases().data();
    const int turn = number % 3;
    Conditions conditions{.contended = turn == 2 && kind < kSlowedKinds,
                          .late = turn == 1 && kind < kSlowedKinds && site_.given_stream};
    // A stray write mostly shows on the first kind, whose guard bands then name it at no cost of a worker.
    const bool is_first_of_several = kind == 0 && std::min(data_.cases().size(), options_.most_input_kinds) > 1;
    if (turn > 0 && fences_ && record_.faults.empty() && !is_first_of_several) {
      conditions.fencing = {turn == 1 ? Fence::kAfter : Fence::kBefore, fenced_alignment_};
    }
    return conditions;
  }

  // False if nothing was recorded, and these launches are to be made again with other fences.
  bool launch_batch(const TestCase& test_case, const std::vector<Conditions>& conditions) {
    std::optional<std::uint32_t> shared_fill;
    if (poisons_shared_memory_) {
      shared_fill = static_cast<std::uint32_t>(poison_word(test_case.kind, 0));
    }
    const StagedCase staged(invocation_, test_case, conditions, shared_fill, stage_);
    const Reply reply = staged.launch(launch_);
    if (!reply.ok()) {
      const Conditions& failed = conditions[staged.failed_launch()];
      const LaunchFailure failure = diagnose_launch(reply);
      if (failure.verdict == Verdict::kCrash && is_explained_by_fences(test_case, failed.fencing, failure)) {
        return false;
      }
      take_notes(reply);
      record_broken(test_case, failure, false);
      record_.broken->late = failed.late;
      return true;
    }
    take_notes(reply);
    take_refusals(reply.body);
    const std::vector<Fault> violations = violations_in(reply.body);
    std::vector<bool> right;
    for (std::size_t i = 0; i < conditions.size(); ++i) {
      if (i > 0 && std::memcmp(staged.result(i), staged.result(i - 1), invocation_.image_bytes) == 0) {
        right.push_back(right.back());
      } else {
        right.push_back(violations.empty() && check(test_case, staged.result(i)));
      }
    }
    if (is_explained_by_alignment(test_case, conditions, right)) {
      return false;
    }
    for (std::size_t i = 0; i < conditions.size(); ++i) {
      if (launched_kinds_.insert(test_case.kind).second) {
        measure_first_launch(test_case, staged.result(i));
      }
      if (!right[i] && failed_kinds_.insert(test_case.kind).second) {
        record_faults(test_case, staged.result(i), violations);
      }
      record_.launches.push_back({.kind = test_case.kind,
                                  .right = right[i],
                                  .contended = conditions[i].contended && follows(reply.body, "contention"),
                                  .late = conditions[i].late && follows(reply.body, "late")});
    }
    return true;
  }

  // A kernel may count on the alignment that it was promised, so a crash at less is not yet a stray read.
  bool is_explained_by_fences(const TestCase& test_case, const Fencing& fencing, const LaunchFailure& failure) {
    if (fencing.side == Fence::kNone) {
      return false;
    }
    if (causes_.crashes_unfenced(test_case, fencing)) {
      fenced_alignment_ = kBufferAlignment;
      return fencing.misaligns(*invocation_.layout);
    }
    const std::string buffer = causes_.buffer_that_is_overrun(test_case, fencing);
    if (buffer.empty()) {
      return false;
    }
    record_.stray_read = {buffer, fencing.side, test_case.kind, failure.cause};
    fences_ = false;
    return true;
  }

  bool is_explained_by_alignment(const TestCase& test_case, const std::vector<Conditions>& conditions,
                                 const std::vector<bool>& right) {
    const std::size_t first_wrong = std::find(right.begin(), right.end(), false) - right.begin();
    if (first_wrong == right.size() || !conditions[first_wrong].fencing.misaligns(*invocation_.layout) ||
        !causes_.is_wrong_only_misaligned(test_case)) {
      return false;
    }
    fenced_alignment_ = kBufferAlignment;
    return true;
  }

  void note_memory() {
    if (fenced_alignment_ != kFencedAlignment && !record_.broken) {
      done_.add_note(fmt::format("{} {} bytes, so an unused read of up to {} bytes past the end of one would not show",
                                 kNeedsAlignment, kFencedAlignment, kBufferAlignment - 1));
    }
    const bool failed =
        !record_.faults.empty() || (record_.broken && record_.broken->failure.verdict == Verdict::kCrash);
    for (const auto& arg : invocation_.args) {
      if (failed && arg.is_in_image() && arg.span_bytes() > kFirstWrappingOffset) {
        done_.add_note(fmt::format("{} spans {} elements, or {} bytes: does a 32-bit offset overflow?", arg.name(),
                                   arg.span_bytes() / bytes_of(arg.dtype), arg.span_bytes()));
      }
    }
  }

  bool check(const TestCase& test_case, const std::byte* after) {
    const LaunchCheck checked = check_launch(invocation_, data_, test_case, after);
    if (checked.right && record_.doubt.empty()) {
      record_.doubt = checked.doubt;
    }
    const RoundingModel* model = checked.right ? tightest_model_met(invocation_, test_case, after) : nullptr;
    if (model != nullptr && model->rank >= record_.precision_rank) {
      record_.precision_met = model->name;
      record_.precision_rank = model->rank;
    }
    return checked.right;
  }

  void record_smallest_errors() {
    for (const Arg* output : checked_args(invocation_)) {
      std::optional<double>& error = record_.smallest_errors[output->name()];
      if (!output->spec->accept) {
        error = data_.sensitivities().at(output->name()).smallest_error(error_ratios_[output->name()]);
      }
    }
  }

  void take_notes(const Reply& reply) {
    done_.log = abridged(done_.log + reply.output, kLongestLaunchLog);
    for (const auto& note : reply.body.value("notes", Json::array())) {
      done_.add_note(plain_text(note));
    }
    for (const auto& name : reply.body.value("unguarded", Json::array())) {
      done_.add_note(
          fmt::format("{} is allocated by the kernel, and could not be poisoned and guarded", plain_text(name)));
    }
    if (const Json refusal = reply.body.value("contention", Json()); refusal.is_string()) {
      done_.add_note("no launch ran under contention, so a missing barrier may not show: " + plain_text(refusal));
    }
  }

  static bool follows(const Json& reply, const char* key) { return reply.contains(key) && reply[key] == true; }

  // What a worker does not do is not asked of it again.
  void take_refusals(const Json& reply) {
    const auto stop_unless_followed = [&](bool& asked, const char* key, const std::string& loss) {
      if (asked && !follows(reply, key)) {
        asked = false;
        done_.add_note(loss + ": " + plain_text(reply.value(key, Json("its adapter does not do that"))));
      }
    };
    stop_unless_followed(fences_, "placed", kNoFences);
    stop_unless_followed(site_.given_stream, "late",
                         "no inputs arrived late, so work on the wrong stream may not show");
    stop_unless_followed(poisons_shared_memory_, "shared_filled", "shared memory was not poisoned");
  }

  void record_faults(const TestCase& test_case, const std::byte* after, std::vector<Fault> faults) {
    if (record_.faults.empty()) {
      first_failed_case_ = &test_case;
      dump_if(options_.dump != Keep::kNothing, test_case, after);
    }
    std::set<std::string> known;
    for (const auto& seen : record_.faults) {
      known.insert(seen.fault.arg);
    }
    std::ranges::move(describe_faults(invocation_, data_, test_case, after, known), std::back_inserter(faults));
    for (auto& fault : faults) {
      if (known.insert(fault.arg).second) {
        record_.faults.push_back({std::move(fault), test_case.kind});
      }
    }
    const bool refused_by_accept = std::ranges::any_of(
        invocation_.args, [&](const Arg& arg) { return arg.spec->accept && known.contains(arg.name()); });
    if (done_.strayed() || refused_by_accept) {
      failures_.clear();  // No precision excuses that.
    } else if (is_small()) {
      failures_.push_back({&test_case, Array<std::byte>(after, after + invocation_.image_bytes)});
    }
  }

  void record_broken(const TestCase& test_case, const LaunchFailure& failure, bool while_timed) {
    record_.broken = {failure, test_case.kind, while_timed};
    const bool in_kernel = failure.verdict == Verdict::kCrash || failure.verdict == Verdict::kTimeout;
    dump_if(in_kernel && options_.dump != Keep::kNothing, test_case, nullptr);
  }

  void measure_first_launch(const TestCase& test_case, const std::byte* after) {
    for (const auto& arg : invocation_.args) {
      if (arg.is_checked()) {
        const DenseView output(after, arg);
        double& ratio = error_ratios_[arg.name()];
        ratio = std::max(ratio, test_case.expected.at(arg.name()).error_ratio(output.data()));
        done_.error_ratio = std::max(done_.error_ratio, ratio);
        output_hashes_.add(hash_text({reinterpret_cast<const char*>(output.data()),
                                      static_cast<std::size_t>(element_count(arg.shape) * bytes_of(arg.dtype))}));
      }
    }
    dump_if(options_.dump == Keep::kEverything && done_.dumps.empty(), test_case, after);
  }

  void time() {
    const auto normal = std::ranges::find(data_.cases(), InputKind::kNormal, &TestCase::kind);
    const TestCase& test_case = normal != data_.cases().end() ? *normal : data_.cases().front();
    const Timing timing = time_kernel(launch_, StagedCase(invocation_, test_case, {Conditions()}, {}, stage_).memory());
    done_.kernel_seconds = timing.seconds;
    done_.timed_launches = timing.launches;
    if (!timing.failure) {
      return;
    }
    take_notes(*timing.failure);
    if (const LaunchFailure failure = diagnose_launch(*timing.failure); is_finding(failure.verdict)) {
      record_broken(test_case, failure, true);
    } else {
      done_.add_note("it was not timed: " + first_line(failure.cause));
    }
  }

  // `after` is null if the launch did not end.
  void dump_if(bool wanted, const TestCase& test_case, const std::byte* after) {
    if (!wanted) {
      return;
    }
    done_.dumps.clear();
    for (const auto& [name, input] : data_.inputs_of(test_case)) {
      done_.dumps["input." + name + ".npy"] = to_npy(*input, input->dtype);
    }
    for (const auto& arg : invocation_.args) {
      if (arg.is_checked()) {
        const Value& reference = test_case.expected.at(arg.name()).reference();
        done_.dumps["reference." + arg.name() + ".npy"] =
            to_npy(reference, reference.is_real() ? DType::kF64 : arg.dtype);
      }
      if (arg.is_checked() && after != nullptr) {
        done_.dumps["output." + arg.name() + ".npy"] = to_npy(read_tensor(after, arg), arg.dtype);
      }
    }
  }

  const Invocation& invocation_;
  TestData& data_;
  const Launcher& launch_;
  SharedMemory& stage_;
  const SweepOptions& options_;
  LaunchSite site_;
  CauseFinder causes_{invocation_, data_, launch_};

  bool fences_ = !invocation_.layout->is_sparse();
  std::int64_t fenced_alignment_ = kFencedAlignment;
  bool poisons_shared_memory_ = site_.on_gpu;

  Launches done_;
  LaunchRecord& record_ = done_.record;
  std::set<InputKind> launched_kinds_;
  std::set<InputKind> failed_kinds_;
  const TestCase* first_failed_case_ = nullptr;
  std::vector<FailedLaunch> failures_;
  Hasher output_hashes_;
  std::map<std::string, double> error_ratios_;  // By output.
};

}  // namespace

bool Launches::strayed() const {
  return std::ranges::any_of(record.faults, [](const SeenFault& seen) { return seen.fault.strayed; });
}

void Launches::add_note(const std::string& note) {
  if (std::ranges::count(notes, note) == 0) {
    notes.push_back(note);
  }
}

Launches launch_and_check(const Invocation& invocation, TestData& data, const Launcher& launch, SharedMemory& stage,
                          const SweepOptions& options, LaunchSite site) {
  const Launcher launcher = invocation.layout->is_sparse() ? with_sparse_fallback(invocation, launch) : launch;
  return LaunchLoop(invocation, data, launcher, stage, options, site).run();
}

}  // namespace kassay
