#include "harness/sweep/launch_loop.h"

#include <fmt/format.h>

#include <ranges>
#include <set>

#include "harness/suite/npy.h"
#include "harness/support/hash.h"
#include "harness/support/text.h"
#include "harness/sweep/precision_hint.h"
#include "harness/sweep/timing.h"

namespace kassay {
namespace {

constexpr std::int64_t kLargestBatchBytes = 256 << 20;
// As many as the plan of memory counts on.
constexpr int kLaunchesInShortBatch = 3;
// In a batch, a result that repeats the one before it is not checked again. A worker pins a stage of four of these.
constexpr std::int64_t kLargestBatchedImage = 512 << 20;
// A result that is always wrong gets this many more chances to show that it is a race.
constexpr int kLaunchesToConfirm = 12;
constexpr int kLaunchesToConfirmLarge = 2;
constexpr int kLateLaunchesToConfirm = 3;
constexpr std::int64_t kFirstWrappingOffset = std::int64_t{1} << 31;
constexpr std::int64_t kLargestExplainedImage = 64 << 20;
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
      : invocation_(invocation),
        data_(data),
        launch_(launch),
        stage_(stage),
        options_(options),
        chooser_(invocation, data, launch, options, site) {
    const Suite& suite = *invocation.suite;
    done_.notes = data.notes();
    record_.blind_spot = data.blind_spot();
    record_.must_see = options.settings.must_see > 0 ? options.settings.must_see : suite.must_see;
    record_.unsupported_if = suite.unsupported_if;
  }

  Launches run() && {
    for (const auto& test_case : data_.cases() | std::views::take(options_.most_input_kinds)) {
      launch_on(test_case, options_.settings.launches);
    }
    // These try other values, and nothing that differs from launch to launch.
    for (std::size_t i = 0; options_.further_draws && i < data_.further_cases().size(); ++i) {
      launch_on(data_.further_cases()[i], 1);
    }
    if (!record_.broken && !record_.faults.empty()) {
      confirm(*first_failed_case_);
    }
    record_.stray_read = chooser_.stray_read();
    add_closing_notes();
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
        launch_batch(test_case, {LaunchConditions{.late = true}});
      }
      return;
    }
    if (chooser_.poison_explains_wrong_result(test_case)) {
      record_.reads_unwritten_shared_memory = true;
      return;
    }
    // Now a race can be right by what the launch before it left in shared memory.
    const bool was_poisoned = chooser_.shared_fill(test_case).has_value();
    chooser_.stop_poisoning();
    if (is_always_wrong() && (is_small() || was_poisoned)) {
      launch_on(test_case, is_small() ? kLaunchesToConfirm : kLaunchesToConfirmLarge);
    }
  }

  [[nodiscard]] int batch_length() const {
    std::int64_t length = kLargestBatchBytes / invocation_.image_bytes;
    if (!data_.has_spare_memory()) {
      length = std::min<std::int64_t>(length, kLaunchesInShortBatch);
    } else if (invocation_.image_bytes <= kLargestBatchedImage) {
      length = std::max<std::int64_t>(length, kLaunchesInShortBatch);
    }
    return static_cast<int>(std::clamp<std::int64_t>(length, 1, options_.launches_in_batch));
  }

  void launch_on(const TestCase& test_case, int launches) {
    const int batch = batch_length();
    for (int done = 0; done < launches && !record_.broken;) {
      std::vector<LaunchConditions> conditions;
      for (int number = done; number < std::min(done + batch, launches); ++number) {
        conditions.push_back(chooser_.conditions_of(test_case, number));
      }
      if (launch_batch(test_case, conditions)) {
        done += batch;
      }
    }
    release_pages_of_files();
  }

  // False if nothing was recorded, and these launches are to be made again with other fences.
  bool launch_batch(const TestCase& test_case, const std::vector<LaunchConditions>& conditions) {
    const StagedCase staged(invocation_, test_case, conditions, chooser_.shared_fill(test_case), stage_);
    const Reply reply = staged.launch(launch_);
    if (!reply.ok()) {
      const LaunchConditions& failed = conditions[staged.failed_launch()];
      const LaunchFailure failure = diagnose_launch(reply);
      if (failure.verdict == Verdict::kCrash &&
          chooser_.fences_explain_crash(test_case, failed.fencing, failure.cause)) {
        return false;
      }
      take_notes(reply);
      record_broken(test_case, failure, false);
      record_.broken->late = failed.late;
      return true;
    }
    take_notes(reply);
    chooser_.take_refusals(reply.body);
    const std::vector<Fault> violations = violations_in(reply.body);
    std::vector<bool> right;
    for (std::size_t i = 0; i < conditions.size(); ++i) {
      if (i > 0 && same_bytes(staged.result(i), staged.result(i - 1), invocation_.image_bytes)) {
        right.push_back(right.back());
      } else {
        right.push_back(violations.empty() && check(test_case, staged.result(i)));
      }
    }
    const std::size_t first_wrong = std::find(right.begin(), right.end(), false) - right.begin();
    if (first_wrong < right.size() &&
        chooser_.fences_explain_wrong_result(test_case, conditions[first_wrong].fencing)) {
      return false;
    }
    for (std::size_t i = 0; i < conditions.size(); ++i) {
      if (launched_cases_.insert(&test_case).second) {
        measure_first_launch(test_case, staged.result(i));
      }
      if (!right[i] && failed_cases_.insert(&test_case).second) {
        record_faults(test_case, staged.result(i), violations);
      }
      record_.launches.push_back({.kind = test_case.kind,
                                  .right = right[i],
                                  .contended = conditions[i].contended && follows(reply.body, "contention"),
                                  .late = conditions[i].late && follows(reply.body, "late"),
                                  .draw = test_case.draw});
    }
    return true;
  }

  void add_closing_notes() {
    if (!record_.broken) {
      std::ranges::for_each(chooser_.notes(), [this](const std::string& note) { done_.add_note(note); });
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

  void record_faults(const TestCase& test_case, const std::byte* after, std::vector<Fault> faults) {
    if (record_.faults.empty()) {
      first_failed_case_ = &test_case;
      chooser_.stop_fencing();  // A stray write would crash at one.
      dump_if(options_.dump != Keep::kNothing, test_case, after);
    }
    std::set<std::string> known;
    for (const auto& seen : record_.faults) {
      known.insert(seen.fault.arg);
    }
    std::ranges::move(describe_faults(invocation_, data_, test_case, after, known), std::back_inserter(faults));
    for (auto& fault : faults) {
      if (known.insert(fault.arg).second) {
        if (test_case.draw > 0) {
          fault.detail += "; those inputs were drawn for their " + test_case.purpose;
        }
        record_.faults.push_back({std::move(fault), test_case.kind, test_case.draw});
      }
    }
    const bool refused_by_accept = std::ranges::any_of(
        invocation_.args, [&](const Arg& arg) { return arg.spec->accept && known.contains(arg.name()); });
    if (done_.strayed() || refused_by_accept) {
      failures_.clear();  // No precision excuses that.
    } else if (is_small() && !data_.has_spare_memory()) {
      done_.add_note("--memory left no room to try whether a looser precision explains it");
    } else if (is_small()) {
      failures_.push_back({&test_case, Array<std::byte>(after, after + invocation_.image_bytes)});
    }
  }

  void record_broken(const TestCase& test_case, const LaunchFailure& failure, bool while_timed) {
    record_.broken = {.failure = failure, .kind = test_case.kind, .while_timed = while_timed, .draw = test_case.draw};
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
    const Timing timing =
        time_kernel(launch_, StagedCase(invocation_, test_case, {LaunchConditions()}, {}, stage_).memory());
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
  ConditionChooser chooser_;

  Launches done_;
  LaunchRecord& record_ = done_.record;
  std::set<const TestCase*> launched_cases_;
  std::set<const TestCase*> failed_cases_;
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
