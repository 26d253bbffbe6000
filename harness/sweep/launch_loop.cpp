#include "harness/sweep/launch_loop.h"

#include <fmt/format.h>

#include <cstring>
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
// A result that is always wrong gets this many more chances to show that it is a race.
constexpr int kLaunchesToConfirm = 12;
// Contention slows a launch several times over. A race that it shows, it shows on most launches and any dense input.
constexpr std::ptrdiff_t kContendedKinds = 2;
constexpr int kContendEvery = 3;
constexpr std::int64_t kLargestExplainedImage = 64 << 20;
constexpr std::size_t kLongestLaunchLog = 1U << 20U;

// Puts a test case's image in the first slot, and returns the request's `memory`.
Json stage_case(const TestCase& test_case, int launches, SharedMemory& stage) {
  const std::size_t bytes = test_case.image.size();
  std::byte* slots = stage.reserve((launches + 1) * bytes);
  in_ranges(std::ssize(test_case.image), 32 << 20, [&](std::int64_t begin, std::int64_t end) {
    std::memcpy(slots + begin, test_case.image.data() + begin, end - begin);
  });
  // A slot that a worker fails to fill must not pass for what an earlier variant left in it.
  for (int slot = 1; slot <= launches; ++slot) {
    slots[slot * bytes] = ~test_case.image[0];
  }
  return {{"path", stage.path()}, {"image_bytes", bytes}, {"launches", launches}};
}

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
             const SweepOptions& options)
      : invocation_(invocation), data_(data), launch_(launch), stage_(stage), options_(options) {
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
    if (is_always_wrong() && is_small()) {
      launch_on(*first_failed_case_, kLaunchesToConfirm);
    }
    if (!record_.broken) {
      done_.output_hash = output_hashes_.digest();
    }
    if (is_always_wrong() && !failures_.empty()) {
      record_.precision_hint = precision_hint(invocation_, data_, failures_);
    }
    record_smallest_errors();
    if (options_.time && !record_.broken && record_.faults.empty()) {
      time();
    }
    return std::move(done_);
  }

 private:
  [[nodiscard]] bool is_small() const { return invocation_.image_bytes <= kLargestExplainedImage; }
  [[nodiscard]] bool is_always_wrong() const {
    return !record_.broken && !record_.faults.empty() && !record_.is_flaky();
  }

  void launch_on(const TestCase& test_case, int launches) {
    const auto batch = static_cast<int>(
        std::clamp<std::int64_t>(kLargestBatchBytes / invocation_.image_bytes, 1, options_.launches_in_batch));
    for (int done = 0; done < launches && !record_.broken; done += batch) {
      launch_batch(test_case, done, std::min(batch, launches - done));
    }
  }

  void launch_batch(const TestCase& test_case, int done, int count) {
    const std::vector<int> contended = contended_slots(test_case, done, count);
    Json memory = stage_case(test_case, count, stage_);
    memory["contended"] = contended;
    const Reply reply = launch_({{"op", "launch"}, {"memory", std::move(memory)}});
    take_notes(reply);
    if (!reply.ok()) {
      record_broken(test_case, diagnose_launch(reply), false);
      return;
    }
    const std::vector<Fault> violations = violations_in(reply.body);
    const bool contends = reply.body.value("contention", Json()) == true;
    const std::int64_t bytes = invocation_.image_bytes;
    bool right = false;
    for (int slot = 1; slot <= count; ++slot) {
      const std::byte* after = stage_.data() + slot * bytes;
      if (slot == 1 || std::memcmp(after, after - bytes, bytes) != 0) {
        right = violations.empty() && check(test_case, after);
      }
      if (launched_kinds_.insert(test_case.kind).second) {
        measure_first_launch(test_case, after);
      }
      if (!right && failed_kinds_.insert(test_case.kind).second) {
        record_faults(test_case, after, violations);
      }
      record_.launches.push_back({test_case.kind, right, contends && std::ranges::count(contended, slot) > 0});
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

  [[nodiscard]] std::vector<int> contended_slots(const TestCase& test_case, int done, int count) const {
    std::vector<int> slots;
    if (&test_case - data_.cases().data() >= kContendedKinds) {
      return slots;
    }
    for (int slot = 1; slot <= count; ++slot) {
      if ((done + slot) % kContendEvery == 0) {
        slots.push_back(slot);
      }
    }
    return slots;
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
    const Timing timing = time_kernel(launch_, stage_case(test_case, 1, stage_));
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
                          const SweepOptions& options) {
  return LaunchLoop(invocation, data, launch, stage, options).run();
}

}  // namespace kassay
