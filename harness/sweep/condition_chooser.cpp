#include "harness/sweep/condition_chooser.h"

#include <fmt/format.h>

namespace kassay {
namespace {

// Contention and late inputs slow a launch several times over. What they show, they show on any dense input.
constexpr std::ptrdiff_t kSlowedKinds = 2;
// Fences and late inputs each need another copy in the worker, which may no longer fit.
constexpr std::int64_t kLargestImageCopied = 1 << 30;
constexpr const char* kNoFences = "no buffer lay next to an unmapped page, so an unused stray read may not show";
constexpr const char* kNoLateInputs = "no inputs arrived late, so work on the wrong stream may not show";
constexpr const char* kNoSharedPoison = "shared memory was not poisoned";

// Indices and lengths are integers that the suite limits, or works out.
bool may_hold_indices(const Arg& arg) {
  const ArgSpec& spec = *arg.spec;
  const bool is_chosen = arg.min || arg.max || spec.value || spec.value_function || !spec.file.empty();
  return arg.is_in_image() && !is_float(arg.dtype) && is_chosen;
}

}  // namespace

bool follows(const Json& reply, const char* key) { return reply.contains(key) && reply[key] == true; }

ConditionChooser::ConditionChooser(const Invocation& invocation, TestData& data, const Launcher& launcher,
                                   const SweepOptions& options, LaunchSite site)
    : layout_(*invocation.layout),
      data_(data),
      causes_(invocation, data, launcher),
      kinds_(static_cast<std::ptrdiff_t>(std::min(data.cases().size(), options.most_input_kinds))),
      has_indices_(std::ranges::any_of(invocation.args, may_hold_indices)),
      fences_(!layout_.is_sparse()),
      late_inputs_(site.given_stream),
      poisons_shared_memory_(site.on_gpu) {
  if (options.caller) {
    give_up(fences_, kNoFences, "it would end the calling process, so only `kassay run` tries that");
  }
  if (invocation.image_bytes > kLargestImageCopied) {
    const std::string reason = fmt::format("its tensors take over {} GiB", kLargestImageCopied >> 30);
    give_up(fences_, kNoFences, reason);
    give_up(late_inputs_, kNoLateInputs, reason);
  }
}

void ConditionChooser::give_up(bool& asked, const char* loss, const std::string& reason) {
  if (std::exchange(asked, false)) {
    refusals_.push_back(fmt::format("{}: {}", loss, reason));
  }
}

// Fences cost a small kernel more than its launch, so they go on every kind only where values steer its reads.
// A stray write mostly shows on the first kind, whose guard bands then name it without the loss of a worker.
bool ConditionChooser::is_fenced(std::ptrdiff_t kind) const {
  return kind == 1 || kind == kinds_ - 1 || (kind > 0 && has_indices_);
}

LaunchConditions ConditionChooser::conditions_of(const TestCase& test_case, int number) const {
  const std::ptrdiff_t kind = std::ranges::find(data_.cases(), test_case.kind, &TestCase::kind) - data_.cases().begin();
  const int turn = number % 3;
  LaunchConditions conditions{.contended = turn == 2 && kind < kSlowedKinds,
                              .late = turn == 1 && kind < kSlowedKinds && late_inputs_};
  if (turn > 0 && fences_ && is_fenced(kind)) {
    conditions.fencing = {turn == 1 ? Fence::kAfter : Fence::kBefore, fenced_alignment_};
  }
  return conditions;
}

std::optional<std::uint32_t> ConditionChooser::shared_fill(const TestCase& test_case) const {
  return poisons_shared_memory_ ? std::optional(shared_poison(test_case.kind)) : std::nullopt;
}

void ConditionChooser::take_refusals(const Json& reply) {
  const auto stop_unless_followed = [&](bool& asked, const char* key, const char* loss) {
    if (asked && !follows(reply, key)) {
      give_up(asked, loss, plain_text(reply.value(key, Json("its adapter does not do that"))));
    }
  };
  stop_unless_followed(fences_, "placed", kNoFences);
  stop_unless_followed(late_inputs_, "late", kNoLateInputs);
  stop_unless_followed(poisons_shared_memory_, "shared_filled", kNoSharedPoison);
}

// A kernel may count on the alignment that it was promised, so a crash at less is not yet a stray read.
bool ConditionChooser::fences_explain_crash(const TestCase& test_case, const Fencing& fencing,
                                            const std::string& cause) {
  if (fencing.side == Fence::kNone) {
    return false;
  }
  if (causes_.crashes_unfenced(test_case, fencing)) {
    if (!fencing.misaligns(layout_)) {
      return false;
    }
    fenced_alignment_ = kBufferAlignment;
    return true;
  }
  const std::string buffer = causes_.buffer_that_is_overrun(test_case, fencing);
  if (buffer.empty()) {
    return false;
  }
  stray_read_ = StrayRead{buffer, fencing.side, test_case.kind, cause};
  fences_ = false;
  return true;
}

bool ConditionChooser::fences_explain_wrong_result(const TestCase& test_case, const Fencing& fencing) {
  if (!fencing.misaligns(layout_) || !causes_.is_wrong_only_misaligned(test_case)) {
    return false;
  }
  fenced_alignment_ = kBufferAlignment;
  return true;
}

bool ConditionChooser::poison_explains_wrong_result(const TestCase& test_case) {
  return poisons_shared_memory_ && causes_.is_wrong_only_with_poisoned_shared_memory(test_case);
}

std::vector<std::string> ConditionChooser::notes() const {
  std::vector<std::string> notes = refusals_;
  if (fenced_alignment_ != kFencedAlignment) {
    notes.push_back(fmt::format("{} {} bytes, so an unused read of up to {} bytes past the end of one would not show",
                                kNeedsAlignment, kFencedAlignment, kBufferAlignment - 1));
  }
  return notes;
}

}  // namespace kassay
