#include "harness/inputs/drawn_case.h"

#include <fmt/format.h>

#include "harness/inputs/example.h"
#include "harness/inputs/overlaps.h"
#include "harness/inputs/rounding_models.h"
#include "harness/inputs/special_values.h"
#include "harness/suite/reference.h"
#include "references/operations/elementwise.h"

namespace kassay {
namespace {

constexpr int kMostDraws = 16;
// Large inputs are kept at up to this scale if only a rough check of them is possible, and the noise is no more than
// this.
constexpr int kLargestRoughScale = 8;
constexpr double kMostRoughNoise = 1000;

// What is stored in an input is exact, however it was worked out.
ValuePtr as_input(const ValuePtr& value, const Arg& arg) {
  Context unbounded;
  Value exact = *value;
  exact.errors.clear();
  Value input = *broadcast_to(cast_to(share(std::move(exact)), arg.dtype, unbounded), arg.shape);
  input.errors.clear();
  input.constant = false;
  input.signed_zeros = true;
  return share(std::move(input));
}

bool aims_at_exact(InputKind kind) { return kind == InputKind::kExact || kind == InputKind::kWide; }

bool is_too_noisy(const Draw& draw, const Expected& expected) {
  const bool will_do_roughly = expected.rough && draw.scale <= kLargestRoughScale && expected.noise <= kMostRoughNoise;
  return expected.noise > kMostNoise && draw.is_magnified() && !will_do_roughly;
}

// Narrows the draw, unless `expected` was as good as it gets.
bool try_narrower(Draw& draw, const Expected& expected, double& previous_inexact_bits) {
  const Context& context = expected.context;
  if (!context.undefined.empty()) {
    return draw.avoid_undefined();
  }
  if (context.overflow_bits > 0 && draw.kind != InputKind::kSpecials) {
    return draw.avoid_overflow(context.overflow_bits);
  }
  if (is_too_noisy(draw, expected)) {
    draw.avoid_noise();
    return true;
  }
  const bool gaining = context.inexact_bits < std::exchange(previous_inexact_bits, context.inexact_bits) - 0.25;
  return aims_at_exact(draw.kind) && context.inexact_bits > 0 && gaining && draw.avoid_rounding(context.inexact_bits);
}

// The best first.
enum class Shortfall { kNone, kRounds, kOverflows, kUndefined };

Shortfall shortfall_of(const Draw& draw, const Expected& expected) {
  if (!expected.context.undefined.empty()) {
    return Shortfall::kUndefined;
  }
  if (expected.context.overflow_bits > 0 || is_too_noisy(draw, expected)) {
    return Shortfall::kOverflows;
  }
  return aims_at_exact(draw.kind) && expected.context.inexact_bits > 0 ? Shortfall::kRounds : Shortfall::kNone;
}

void take_expected(DrawnCase& drawn, Expected expected) {
  drawn.expected = std::move(expected.outputs);
  drawn.trace = std::move(expected.trace);
  drawn.has_products_from_gpu = expected.context.products.was_used;
  if (const std::string& trouble = expected.context.products.trouble; !trouble.empty()) {
    drawn.notes.push_back("the reference's products could not be made on the GPU, so they took longer: " + trouble);
  }
  if (!expected.why_on_host.empty()) {
    drawn.notes.push_back("the reference's runs could not be made on the GPU, so they took longer: " +
                          expected.why_on_host);
  }
  if (!expected.why_untraced.empty()) {
    drawn.notes.push_back("the reference's operations cannot be followed, so its bound is a rougher estimate: " +
                          expected.why_untraced);
  }
}

}  // namespace

std::vector<InputKind> input_kinds(const Invocation& invocation, const std::vector<std::string>& chosen) {
  std::vector<InputKind> wanted = invocation.suite->inputs;
  if (!chosen.empty()) {
    wanted.clear();
    std::ranges::transform(chosen, std::back_inserter(wanted), parse_input_kind);
  }
  const bool has_specials = std::ranges::any_of(
      invocation.args, [](const Arg& arg) { return holds_input(arg) && is_float(arg.dtype) && arg.specials.any(); });
  std::vector<InputKind> kinds;
  if (has_examples(invocation) && (wanted.empty() || std::ranges::count(wanted, InputKind::kGiven) > 0)) {
    kinds.push_back(InputKind::kGiven);
  }
  for (std::size_t i = 0; i < kDrawnKinds; ++i) {
    const auto kind = static_cast<InputKind>(i);
    const bool listed = std::ranges::count(wanted, kind) > 0;
    if (listed || (kind == InputKind::kSpecials ? has_specials && chosen.empty() : wanted.empty())) {
      kinds.push_back(kind);
    }
  }
  // Only `given` was asked for, and nothing has an example.
  return kinds.empty() ? std::vector{InputKind::kNormal} : kinds;
}

Tensors draw_inputs(const Invocation& invocation, const Draw& draw, std::uint64_t seed, const FunctionCaller& call) {
  seed += invocation.suite->seed;
  Tensors inputs;
  for (const auto& arg : invocation.args) {
    if (holds_input(arg)) {
      inputs[arg.name()] =
          arg.spec->file.empty() ? draw_like_example(arg, draw, seed) : as_input(load_arg_file(arg), arg);
    }
  }
  if (draw.kind == InputKind::kSpecials) {
    plant_special_values(invocation, inputs, draw.special_turn, seed);
  }
  // A derived input sees the others, and under its own name what was drawn for it.
  for (const auto& arg : invocation.args) {
    const ArgSpec& spec = *arg.spec;
    if (const auto& formula = spec.fill ? spec.fill : spec.value; holds_input(arg) && formula) {
      Context context = invocation.context();
      inputs[arg.name()] = as_input(evaluate_for_arg(*formula, arg, scope_with(invocation, inputs), context), arg);
    } else if (holds_input(arg) && spec.value_function) {
      Tensors given = inputs;
      given.try_emplace("seed",
                        integer_constant(mixed(seed * kDrawnKinds + static_cast<std::uint64_t>(draw.kind)) >> 33U));
      inputs[arg.name()] =
          as_input(call(*spec.value_function, invocation, given, {&arg}, {}).truth.at(arg.name()), arg);
    }
  }
  reconcile_overlaps(invocation, inputs);
  return inputs;
}

std::optional<DrawnCase> draw_once(const Invocation& invocation, const Draw& draw, std::uint64_t seed,
                                   const FunctionCaller& call) {
  DrawnCase drawn{.kind = draw.kind, .draw = draw};
  Expected expected;
  try {
    drawn.inputs = draw_inputs(invocation, draw, seed, call);
    expected = expect_outputs(invocation, drawn.inputs, draw.kind, judged_precision(invocation), call);
  } catch (const std::runtime_error&) {
    return std::nullopt;
  }
  const Shortfall shortfall = shortfall_of(draw, expected);
  if (shortfall == Shortfall::kUndefined || (shortfall == Shortfall::kOverflows && draw.kind != InputKind::kSpecials)) {
    return std::nullopt;
  }
  take_expected(drawn, std::move(expected));
  return drawn;
}

DrawnCase draw_case(const Invocation& invocation, InputKind kind, std::uint64_t seed, const FunctionCaller& call) {
  const Precision precision = judged_precision(invocation);
  const Draw first = Draw::first(kind, invocation);
  Draw draw = first;
  DrawnCase best{.kind = kind};
  Expected of_best;
  Shortfall best_shortfall = Shortfall::kUndefined;
  bool best_was_trial = false;
  double inexact_bits = kInfinity;
  std::string undefined;
  for (int attempt = 0; attempt < kMostDraws; ++attempt) {
    // A whole ensemble is dear, so it is spent at once only on a draw that is likely to be kept.
    const bool trial = invocation.suite->reference_function && (attempt > 0 || draw.is_magnified());
    Tensors inputs = draw_inputs(invocation, draw, seed, call);
    Expected expected = expect_outputs(invocation, inputs, kind, precision, call, trial);
    const Draw tried = draw;
    const Shortfall shortfall = shortfall_of(tried, expected);
    const bool goes_on = kind != InputKind::kGiven && try_narrower(draw, expected, inexact_bits);
    if (shortfall == Shortfall::kUndefined) {
      undefined = expected.context.undefined;
    } else if (shortfall < best_shortfall) {
      best_shortfall = shortfall;
      best_was_trial = trial;
      best.inputs = std::move(inputs);
      best.draw = tried;
      of_best = std::move(expected);
      best.narrowing = tried.narrowing_since(first);
      if (tried.positive) {
        best.notes = {fmt::format("integer inputs were narrowed to avoid {}; give them a min and max", undefined)};
      }
    }
    if (!goes_on) {
      break;
    }
  }
  if (best_shortfall == Shortfall::kUndefined) {
    throw UndefinedReference(undefined);
  }
  if (best_shortfall == Shortfall::kOverflows && kind != InputKind::kSpecials) {
    best.notes.emplace_back(
        "on some kinds of input the reference overflows however they are drawn, and those elements are not checked "
        "there");
  }
  take_expected(best,
                best_was_trial ? expect_outputs(invocation, best.inputs, kind, precision, call) : std::move(of_best));
  return best;
}

}  // namespace kassay
