#include "harness/inputs/drawn_case.h"

#include <fmt/format.h>

#include "harness/inputs/draw.h"
#include "harness/inputs/image.h"
#include "harness/suite/reference.h"
#include "references/opaque.h"
#include "references/operations/elementwise.h"

namespace kassay {
namespace {

constexpr int kMostDraws = 16;

Scope scope_with(const Invocation& invocation, const Tensors& tensors) {
  Scope scope = invocation.constants();
  for (const auto& [name, value] : tensors) {
    scope[name] = {value};
  }
  return scope;
}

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

// Where buffers overlap, or a stride is zero, the reference must see what the kernel will.
void reconcile_overlaps(const Invocation& invocation, Tensors& inputs) {
  if (std::ranges::none_of(invocation.args, [](const Arg& arg) {
        return holds_input(arg) && (!arg.spec->alias.empty() || !arg.is_dense());
      })) {
    return;
  }
  const Array<std::byte> image = make_image(invocation, {.inputs = inputs});
  for (const auto& arg : invocation.args) {
    if (arg.is_in_image() && holds_input(arg)) {
      inputs[arg.name()] = share(read_tensor(image.data(), arg));
    }
  }
}

Tensors draw_inputs(const Invocation& invocation, const Draw& draw, std::uint64_t seed, const FunctionCaller& call) {
  Tensors inputs;
  for (const auto& arg : invocation.args) {
    if (holds_input(arg)) {
      inputs[arg.name()] = arg.spec->file.empty() ? draw_tensor(arg, draw, seed) : as_input(load_arg_file(arg), arg);
    }
  }
  // A derived input sees the others, and under its own name what was drawn for it.
  for (const auto& arg : invocation.args) {
    const ArgSpec& spec = *arg.spec;
    if (const auto& formula = spec.fill ? spec.fill : spec.value; holds_input(arg) && formula) {
      Context context = invocation.context();
      inputs[arg.name()] = as_input(evaluate_for_arg(*formula, arg, scope_with(invocation, inputs), context), arg);
    } else if (holds_input(arg) && spec.value_function) {
      Tensors given = inputs;
      given.try_emplace(
          "seed",
          integer_constant(mixed(seed * kInputKindNames.size() + static_cast<std::uint64_t>(draw.kind)) >> 33U));
      inputs[arg.name()] = as_input(call(*spec.value_function, invocation, given, {&arg}).at(arg.name()), arg);
    }
  }
  reconcile_overlaps(invocation, inputs);
  return inputs;
}

// Narrows the draw, unless the evaluation in `context` was as good as it gets.
bool try_narrower(Draw& draw, const Context& context, double& previous_inexact_bits) {
  if (!context.undefined.empty()) {
    return draw.avoid_undefined();
  }
  if (context.overflow_bits > 0 && draw.kind != InputKind::kSpecials) {
    return draw.avoid_overflow(context.overflow_bits);
  }
  const bool aims_at_exact = draw.kind == InputKind::kExact || draw.kind == InputKind::kWide;
  const bool gaining = context.inexact_bits < std::exchange(previous_inexact_bits, context.inexact_bits) - 0.25;
  return aims_at_exact && context.inexact_bits > 0 && gaining && draw.avoid_rounding(context.inexact_bits);
}

// Lower is better: defined, then free of overflow, then exact.
int shortfall(InputKind kind, const Context& context) {
  const bool rounds = (kind == InputKind::kExact || kind == InputKind::kWide) && context.inexact_bits > 0;
  return !context.undefined.empty() ? 3 : context.overflow_bits > 0 ? 2 : rounds ? 1 : 0;
}

}  // namespace

std::vector<InputKind> input_kinds(const Invocation& invocation, const std::vector<std::string>& chosen) {
  std::vector<InputKind> wanted = invocation.suite->inputs;
  if (!chosen.empty()) {
    wanted.clear();
    std::ranges::transform(chosen, std::back_inserter(wanted), parse_input_kind);
  }
  const bool has_specials = std::ranges::any_of(invocation.args, [](const Arg& arg) {
    return holds_input(arg) && is_float(arg.dtype) && arg.spec->specials.any();
  });
  std::vector<InputKind> kinds;
  for (std::size_t i = 0; i < kInputKindNames.size(); ++i) {
    const auto kind = static_cast<InputKind>(i);
    const bool listed = std::ranges::count(wanted, kind) > 0;
    if (listed || (kind == InputKind::kSpecials ? has_specials && chosen.empty() : wanted.empty())) {
      kinds.push_back(kind);
    }
  }
  return kinds;
}

std::map<std::string, Expectation> expect_outputs(const Invocation& invocation, const Tensors& inputs, Context& context,
                                                  const FunctionCaller& call) {
  std::vector<const Arg*> outputs;
  for (const auto& arg : invocation.args) {
    if (arg.is_checked()) {
      outputs.push_back(&arg);
    }
  }
  Scope scope = scope_with(invocation, inputs);
  Tensors values;
  if (const auto& function = invocation.suite->reference_function) {
    values = evaluate_opaque([&](const Tensors& given) { return call(*function, invocation, given, outputs); }, inputs,
                             context);
    for (const auto& [name, value] : values) {
      scope.try_emplace(name, Object{value});
    }
  } else {
    values = evaluate_reference(invocation, scope, context);
  }
  std::map<std::string, Expectation> expected;
  for (const Arg* arg : outputs) {
    const ValuePtr defined = arg->spec->defined ? evaluate_for_arg(*arg->spec->defined, *arg, scope, context) : nullptr;
    expected.try_emplace(arg->name(), values.at(arg->name()), arg->shape, arg->dtype, defined, arg->spec->unordered,
                         context, arg->spec->rows_apart && !arg->shape.empty() ? arg->shape.back() : 0);
  }
  return expected;
}

DrawnCase draw_case(const Invocation& invocation, InputKind kind, std::uint64_t seed, const FunctionCaller& call) {
  Draw draw = Draw::first(kind, invocation);
  DrawnCase best;
  int best_shortfall = 3;
  double inexact_bits = kInfinity;
  std::string undefined;
  for (int attempt = 0; attempt < kMostDraws; ++attempt) {
    Context context = invocation.context();
    context.specials = kind == InputKind::kSpecials;
    DrawnCase drawn{.kind = kind, .inputs = draw_inputs(invocation, draw, seed, call)};
    drawn.expected = expect_outputs(invocation, drawn.inputs, context, call);
    drawn.note = draw.positive
                     ? fmt::format("integer inputs were narrowed to avoid {}; give them a min and max", undefined)
                     : "";
    undefined = context.undefined.empty() ? undefined : context.undefined;
    if (shortfall(kind, context) < best_shortfall) {
      best_shortfall = shortfall(kind, context);
      best = std::move(drawn);
    }
    if (!try_narrower(draw, context, inexact_bits)) {
      break;
    }
  }
  if (best.expected.empty()) {
    throw UndefinedReference(undefined);
  }
  return best;
}

}  // namespace kassay
