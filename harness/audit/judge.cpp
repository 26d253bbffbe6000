#include "harness/audit/judge.h"

#include <fmt/format.h>

#include <algorithm>

namespace kassay {
namespace {

enum class Sight { kNotices, kBlind, kNothingAltered, kUnknown };

class TestJudge {
 public:
  TestJudge(TestAudit& audit, const RunTrial& run) : audit_(audit), run_(run), usual_{.test = audit.id} {}

  std::optional<Trial> judge() {
    const Observation first = first_passing_run();
    add_all(first.overflows);
    if (!first.passed()) {
      explain_failure(first);
      return std::nullopt;
    }
    if (first.kernels.empty() && first.unwatched == 0) {
      conclude(AuditVerdict::kNothingToJudge, "It launches no Triton or TileLang kernel.");
      return std::nullopt;
    }
    // Nothing is claimed before the closing run has shown that the test is steady.
    TestAudit found = audit_;
    const Observation poisoned = look_for_unwritten(found);
    if (first.unwatched > 0) {
      doubt_ = "Some of its launches cannot be watched: they are in a CUDA graph, or take no plain tensors.";
    } else {
      look_for_blindness(found, first, poisoned);
    }
    Trial closing = usual_;
    closing.control = "closing";
    closing.watched = !found.findings.empty();  // Unguarded, such a kernel could spoil later tests.
    if (const Observation last = run_(closing); !last.passed() || is_flaky_) {
      const std::string& failure = last.passed() ? poisoned.message : last.message;
      conclude(AuditVerdict::kNotJudged, "It does not pass every time, with nothing altered: " + failure);
      return std::nullopt;
    }
    audit_ = std::move(found);
    audit_.configs = first.offered;
    audit_.configs_tried.insert(first.used.begin(), first.used.end());
    audit_.configs_passed_over.insert(first.passed_over.begin(), first.passed_over.end());
    if (!doubt_.empty()) {
      conclude(AuditVerdict::kNotJudged, doubt_);
    } else if (!nothing_to_see_.empty()) {
      conclude(AuditVerdict::kNothingToJudge, nothing_to_see_);
    } else {
      conclude(AuditVerdict::kSound, "");
    }
    usual_.poisoned = poisoned.passed();
    return usual_;
  }

 private:
  void conclude(AuditVerdict standing, std::string reason) {
    audit_.standing = standing;
    audit_.reason = std::move(reason);
  }

  void add_all(const std::vector<AuditFinding>& findings) {
    std::ranges::for_each(findings, [&](const AuditFinding& finding) { audit_.add(finding); });
  }

  // The first config may be the faulty one, which a real search would not have picked.
  Observation first_passing_run() {
    Observation first = run_(usual_);
    int most = 1;
    for (const auto& [kernel, names] : first.offered) {
      most = std::max(most, static_cast<int>(names.size()));
    }
    for (const int index : std::set{1, most / 2, most - 1}) {
      if (first.went_wrong() && index > 0 && index < most) {
        Trial other = usual_;
        other.usual_config = index;
        if (Observation observed = run_(other); observed.passed()) {
          usual_ = other;
          return observed;
        }
      }
    }
    return first;
  }

  void explain_failure(const Observation& first) {
    if (first.outcome == "skipped") {
      conclude(AuditVerdict::kSkipped, first.message);
      return;
    }
    Trial plain = usual_;
    plain.watched = false;
    if (!first.failed() || !first.overflows.empty() || !run_(plain).passed()) {
      const char* held = first.offered.empty() ? "" : ", and its autotuners held to one config";
      conclude(AuditVerdict::kNotJudged,
               fmt::format("It does not pass with nothing altered{}: {}", held, first.message));
      return;
    }
    // It may have passed because new memory still held the right answer.
    Trial poisoned = usual_;
    poisoned.poisoned = true;
    if (const Observation observed = run_(poisoned); observed.failed()) {
      add_all(observed.unwritten);
    }
    conclude(AuditVerdict::kNotJudged,
             "It passed by itself, but failed with guarded buffers and with zeros in new memory. It is flaky, or reads "
             "what nothing wrote: " +
                 first.message);
  }

  Observation look_for_unwritten(TestAudit& found) {
    Trial trial = usual_;
    trial.poisoned = true;
    Observation poisoned = run_(trial);
    std::ranges::for_each(poisoned.unwritten, [&](const AuditFinding& finding) { found.add(finding); });
    if (poisoned.passed() || !poisoned.unwritten.empty()) {
      return poisoned;
    }
    trial.again = true;
    is_flaky_ = run_(trial).passed();
    if (poisoned.failed() && !poisoned.left_poisoned.empty()) {
      AuditFinding finding = poisoned.left_poisoned.front();
      finding.detail += ", and the test fails when uninitialised memory is poisoned";
      found.add(finding);
    } else {
      doubt_ = "With uninitialised memory poisoned it does not pass, and no launch shows why: " + poisoned.message;
    }
    return poisoned;
  }

  [[nodiscard]] Trial altered(const char* alteration, const std::vector<std::string>& kernels) const {
    Trial trial = usual_;
    trial.alteration = alteration;
    trial.kernels = kernels;
    return trial;
  }

  Sight sight_of(const Trial& trial) {
    const Observation observed = run_(trial);
    if (observed.passed()) {
      return observed.altered > 0 ? Sight::kBlind : Sight::kNothingAltered;
    }
    if (observed.failed() && observed.altered > 0) {
      return Sight::kNotices;
    }
    doubt_ = fmt::format("The run that tries it with {} gave no answer: {}", trial.alteration, observed.message);
    return Sight::kUnknown;
  }

  void look_for_blindness(TestAudit& found, const Observation& first, const Observation& poisoned) {
    std::vector<LaunchedKernel> writers = first.kernels;
    std::erase_if(writers, [](const LaunchedKernel& kernel) { return kernel.outputs.empty(); });
    std::vector<std::string> names;
    std::ranges::transform(writers, std::back_inserter(names), &LaunchedKernel::name);
    const Sight zeros = names.empty() ? Sight::kNothingAltered : sight_of(altered(kZeros, names));
    if (zeros == Sight::kNothingAltered || (zeros == Sight::kBlind && poisoned.read_only_zeros)) {
      nothing_to_see_ = "The outputs of its launches are zero anyway, or as they were before.";
      return;
    }
    if (zeros == Sight::kBlind && first.expects_exception && (first.expects_mismatch || !poisoned.read_outputs)) {
      nothing_to_see_ = "It expects an exception, and not a right result.";
      return;
    }
    if (zeros == Sight::kBlind && misses_zeros_from_any_point(names)) {
      found.blind_to.emplace_back(kZeros);
      note_self_comparison(found, writers);
    }
    std::set<Sight> gains;
    for (const LaunchedKernel& kernel : writers) {
      KernelSight& alone = found.kernels.emplace_back(KernelSight{kernel});
      if (sight_of(altered(kZeros, {kernel.name})) == Sight::kBlind) {
        alone.blind_to.emplace_back(kZeros);
      } else if (kernel.outputs.size() > 1) {
        note_unseen_outputs(found, kernel);
      }
      const Sight gain = sight_of_gain(kernel);
      if (gain == Sight::kBlind) {
        alone.blind_to.emplace_back(kTwoPercent);
      }
      gains.insert(gain);
    }
    gains.erase(Sight::kNothingAltered);
    if (gains == std::set{Sight::kBlind}) {
      found.blind_to.emplace_back(kTwoPercent);
    } else if (gains.empty()) {
      found.notes.emplace_back("2% does not apply: its launches write integers, or values too coarse to show it.");
    }
  }

  // A test that compares one kernel with another passes when both write zeros, and is not blind for that.
  bool misses_zeros_from_any_point(const std::vector<std::string>& names) {
    for (auto start = names.end() - 1; start != names.begin(); --start) {
      const Sight sight = sight_of(altered(kZeros, {start, names.end()}));
      if (sight == Sight::kNotices || sight == Sight::kUnknown) {
        return false;
      }
    }
    return true;
  }

  void note_self_comparison(TestAudit& found, const std::vector<LaunchedKernel>& writers) {
    if (writers.back().launches > 1) {
      Trial trial = altered(kZeros, {writers.back().name});
      trial.first_launch_only = true;
      if (run_(trial).failed()) {
        found.notes.push_back(
            fmt::format("It notices zeros in one launch of {}, but not in all: it compares that kernel with itself.",
                        trial.kernels[0]));
      }
    }
  }

  // No accusation, since scratch looks the same.
  void note_unseen_outputs(TestAudit& found, const LaunchedKernel& kernel) {
    Trial trial = altered(kZeros, {kernel.name});
    for (const std::string& output : kernel.outputs) {
      trial.argument = output;
      if (const Observation observed = run_(trial); observed.passed() && observed.altered > 0) {
        found.notes.push_back(fmt::format("It passes with zeros in `{}` of {}, which is scratch or goes unchecked.",
                                          output, kernel.name));
      }
    }
  }

  // One kernel at a time, since along a chain the gains would add up or cancel. They may also cancel between one
  // kernel's outputs, such as a sum and the count that it is divided by.
  Sight sight_of_gain(const LaunchedKernel& kernel) {
    Trial trial = altered(kTwoPercent, {kernel.name});
    const Sight whole = sight_of(trial);
    if (whole != Sight::kBlind || kernel.outputs.size() == 1) {
      return whole;
    }
    for (const std::string& output : kernel.outputs) {
      trial.argument = output;
      if (const Sight sight = sight_of(trial); sight == Sight::kNotices || sight == Sight::kUnknown) {
        return sight;
      }
    }
    return Sight::kBlind;
  }

  TestAudit& audit_;
  const RunTrial& run_;
  Trial usual_;
  bool is_flaky_ = false;
  std::string doubt_;           // Why it cannot be called sound.
  std::string nothing_to_see_;  // Why it has nothing to be blind to.
};

}  // namespace

std::optional<Trial> judge_test(TestAudit& audit, const RunTrial& run) { return TestJudge(audit, run).judge(); }

}  // namespace kassay
