#include "harness/sweep/launch_loop.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cstring>

#include "harness/suite/npy.h"
#include "harness/support/hash.h"
#include "harness/support/text.h"
#include "harness/toolchains/diagnostics.h"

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

class Judge {
 public:
  Judge(const Invocation& invocation, TestData& data, const Launcher& launch, SharedMemory& stage,
        const SweepOptions& options, VariantResult& result)
      : invocation_(invocation), data_(data), launch_(launch), stage_(stage), options_(options), result_(result) {}

  Judgement decide() && {
    for (const auto& test_case : data_.cases()) {
      if (!try_inputs(test_case, options_.settings.launches)) {
        return std::move(judgement_);
      }
    }
    if (fault_ && !flaky_ && is_small() && !try_inputs(*failed_case_, kLaunchesToConfirm)) {
      return std::move(judgement_);
    }
    result_.output_hash = outputs_.digest();
    if (fault_) {
      report_fault();
    } else {
      result_.verdict = data_.blind_spot().empty() ? Verdict::kPass : Verdict::kInconclusive;
      result_.detail = data_.blind_spot();
      result_.error_ratio = error_ratio_;
    }
    if (std::isfinite(data_.smallest_error())) {
      result_.smallest_error = data_.smallest_error();
    }
    return std::move(judgement_);
  }

 private:
  struct Tally {
    int right = 0;
    int wrong = 0;
  };

  [[nodiscard]] bool is_small() const { return invocation_.image_bytes <= kLargestExplainedImage; }

  // False if the launch itself failed, which settles the verdict.
  bool try_inputs(const TestCase& test_case, int launches) {
    const std::int64_t bytes = invocation_.image_bytes;
    const auto batch =
        static_cast<int>(std::clamp<std::int64_t>(kLargestBatchBytes / bytes, 1, options_.launches_in_batch));
    for (int done = 0; done < launches; done += batch) {
      const int count = std::min(batch, launches - done);
      const std::vector<int> contended = contended_slots(test_case, done, count);
      Json memory = stage_case(test_case, count, stage_);
      memory["contended"] = contended;
      const Reply reply = launch_({{"op", "launch"}, {"memory", std::move(memory)}});
      judgement_.log = abridged(judgement_.log + reply.output, kLongestLaunchLog);
      if (!reply.ok()) {
        report_failed_launch(test_case, reply);
        return false;
      }
      const std::optional<Fault> violation = read_remarks(reply.body);
      const bool contends = reply.body.value("contention", Json()) == true;
      bool right = false;
      for (int slot = 1; slot <= count; ++slot) {
        const std::byte* after = stage_.data() + slot * bytes;
        if (slot == 1 || std::memcmp(after, after - bytes, bytes) != 0) {
          right = !violation && is_right(invocation_, data_, test_case, after);
        }
        record(test_case, after, right, violation);
        failed_alone_ = failed_alone_ || !(right || (contends && std::ranges::count(contended, slot) > 0));
      }
    }
    return true;
  }

  [[nodiscard]] std::vector<int> contended_slots(const TestCase& test_case, int done, int count) const {
    std::vector<int> slots;
    for (int slot = 1; slot <= count && &test_case - data_.cases().data() < kContendedKinds; ++slot) {
      slots.insert(slots.end(), (done + slot) % kContendEvery == 0 ? 1 : 0, slot);
    }
    return slots;
  }

  void add_note(const std::string& note) {
    if (std::ranges::count(result_.notes, note) == 0) {
      result_.notes.push_back(note);
    }
  }

  std::optional<Fault> read_remarks(const Json& reply) {
    for (const auto& name : reply.value("unguarded", Json::array())) {
      add_note(fmt::format("{} is allocated by the kernel, and could not be poisoned and guarded", plain_text(name)));
    }
    if (const Json refusal = reply.value("contention", Json()); refusal.is_string()) {
      add_note("no launch ran under contention, so a missing barrier may not show: " + plain_text(refusal));
    }
    const Json violations = reply.value("violations", Json::array());
    if (violations.empty()) {
      return std::nullopt;
    }
    const std::string what = violations[0].at("what");
    return Fault{.arg = violations[0].at("arg"),
                 .what = what,
                 .detail = what + ": " + violations[0].value("detail", ""),
                 .strayed = true};
  }

  void record(const TestCase& test_case, const std::byte* after, bool right, const std::optional<Fault>& violation) {
    Tally& tally = tallies_[test_case.kind];
    if (tally.right + tally.wrong == 0) {
      measure_first_launch(test_case, after);
    }
    ++(right ? tally.right : tally.wrong);
    ++result_.launches;
    result_.failed_launches += right ? 0 : 1;
    flaky_ = flaky_ || (tally.right > 0 && tally.wrong > 0);
    if (right || tally.wrong > 1) {
      return;
    }
    if (!fault_) {
      fault_ = violation ? *violation : describe_fault(invocation_, data_, test_case, after);
      failed_case_ = &test_case;
      dump_if(options_.dump != Keep::kNothing, test_case, after);
    }
    if (is_small() && !fault_->strayed) {
      failures_.push_back({&test_case, Array<std::byte>(after, after + invocation_.image_bytes)});
    }
  }

  void measure_first_launch(const TestCase& test_case, const std::byte* after) {
    for (const auto& arg : invocation_.args) {
      if (arg.is_checked()) {
        const DenseView output(after, arg);
        error_ratio_ = std::max(error_ratio_, test_case.expected.at(arg.name()).error_ratio(output.data()));
        outputs_.add(hash_text({reinterpret_cast<const char*>(output.data()),
                                static_cast<std::size_t>(element_count(arg.shape) * bytes_of(arg.dtype))}));
      }
    }
    dump_if(options_.dump == Keep::kEverything && judgement_.dumps.empty(), test_case, after);
  }

  // `after` is null if the launch did not end.
  void dump_if(bool wanted, const TestCase& test_case, const std::byte* after) {
    if (!wanted) {
      return;
    }
    judgement_.dumps.clear();
    for (const auto& [name, input] : data_.inputs_of(test_case)) {
      judgement_.dumps["input." + name + ".npy"] = to_npy(*input, input->dtype);
    }
    for (const auto& arg : invocation_.args) {
      if (arg.is_checked()) {
        const Value& reference = test_case.expected.at(arg.name()).reference();
        judgement_.dumps["reference." + arg.name() + ".npy"] =
            to_npy(reference, reference.is_real() ? DType::kF64 : arg.dtype);
      }
      if (arg.is_checked() && after != nullptr) {
        judgement_.dumps["output." + arg.name() + ".npy"] = to_npy(read_tensor(after, arg), arg.dtype);
      }
    }
  }

  void report_fault() {
    std::vector<std::string_view> kinds;
    for (const auto& [kind, tally] : tallies_) {
      if (tally.wrong > 0) {
        kinds.push_back(name_of(kind));
      }
    }
    result_.verdict = flaky_ ? Verdict::kFlaky : Verdict::kWrong;
    result_.signature = fault_->arg + ": " + fault_->what;
    result_.output = fault_->arg;
    result_.input_kind = name_of(failed_case_->kind);
    result_.error_map = fault_->map;
    result_.detail = fmt::format("{}, on {} inputs: {}", fault_->arg, result_.input_kind, fault_->detail);
    if (flaky_) {
      result_.detail += fmt::format("; {} of {} launches failed", result_.failed_launches, result_.launches);
      result_.needs_contention = !failed_alone_;
      result_.detail += failed_alone_ ? "" : ", each while other work held up some of its warps: is a barrier missing?";
    } else if (kinds.size() < tallies_.size()) {
      result_.detail += fmt::format("; only these kinds of input fail: {}", fmt::join(kinds, ", "));
    }
    if (const auto precision =
            flaky_ || failures_.empty() ? std::nullopt : precision_that_passes(invocation_, data_, failures_)) {
      result_.detail += fmt::format("; it would pass with `precision: {{{}}}`", *precision);
    }
    judgement_.strayed = fault_->strayed;
  }

  void report_failed_launch(const TestCase& test_case, const Reply& reply) {
    const auto said = parse_verdict(reply.status());
    std::string cause = reply.message();
    if (reply.death && reply.death->timed_out) {
      result_.verdict = Verdict::kTimeout;
      cause = "the launch did not end in time";
    } else if (reply.death) {
      result_.verdict = Verdict::kCrash;
      const auto assertion = assertion_in(reply.output);
      cause = reply.death->signal != 0 ? reply.death->describe() + (assertion ? ": " + *assertion : "")
                                       : "the kernel called exit\n" + reply.death->describe();
    } else {
      const bool allowed =
          said && (is_compile_failure(*said) || said == Verdict::kCrash || said == Verdict::kUnsupported);
      result_.verdict = allowed ? *said : Verdict::kError;
    }
    // A later failure that is no finding must not hide a wrong result.
    if (fault_ && !is_finding(result_.verdict)) {
      report_fault();
      return;
    }
    ++result_.launches;
    ++result_.failed_launches;
    const bool in_kernel = result_.verdict == Verdict::kCrash || result_.verdict == Verdict::kTimeout;
    result_.signature = is_finding(result_.verdict) ? signature_of(cause) : "";
    result_.input_kind = in_kernel ? name_of(test_case.kind) : "";
    result_.detail = in_kernel ? fmt::format("{}, on {} inputs", replace_all(std::string(trimmed(cause)), "\n", ": "),
                                             result_.input_kind)
                               : cause;
    dump_if(in_kernel && options_.dump != Keep::kNothing, test_case, nullptr);
  }

  const Invocation& invocation_;
  TestData& data_;
  const Launcher& launch_;
  SharedMemory& stage_;
  const SweepOptions& options_;
  VariantResult& result_;

  Judgement judgement_;
  std::map<InputKind, Tally> tallies_;
  bool flaky_ = false;
  bool failed_alone_ = false;  // On a launch with no contention.
  std::optional<Fault> fault_;
  const TestCase* failed_case_ = nullptr;
  std::vector<FailedLaunch> failures_;
  Hasher outputs_;
  double error_ratio_ = 0;
};

}  // namespace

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

Judgement judge(const Invocation& invocation, TestData& data, const Launcher& launch, SharedMemory& stage,
                const SweepOptions& options, VariantResult& result) {
  return Judge(invocation, data, launch, stage, options, result).decide();
}

}  // namespace kassay
