#include "harness/inputs/expected.h"

#include "harness/suite/reference.h"
#include "references/expression/random_rounding.h"

namespace kassay {
namespace {

// An expression's gains cost an evaluation for each run.
constexpr std::int64_t kLargestImageWithGains = 8 << 20;
// A draw is narrowed by halves, so the largest score of two factors stays above 128, where exp() overflows.
constexpr double kLargeScore = 512;

std::int64_t sorted_run_of(const Arg& arg) { return arg.spec->rows_apart && !arg.shape.empty() ? arg.shape.back() : 0; }

Tensors defined_masks(const Invocation& invocation, Scope scope, const Tensors& outputs, Context& context) {
  for (const auto& [name, value] : outputs) {
    scope.try_emplace(name, Object{value});
  }
  Tensors masks;
  for (const Arg* arg : checked_args(invocation)) {
    if (arg->spec->defined) {
      masks[arg->name()] = evaluate_for_arg(*arg->spec->defined, *arg, scope, context);
    }
  }
  return masks;
}

EnsembleOptions ensemble_options(const Invocation& invocation, InputKind kind) {
  EnsembleOptions options{.kinds_of_input = static_cast<double>(kDrawnKinds),
                          .few_values = kind == InputKind::kExact || kind == InputKind::kWide,
                          .heavy_tails = kind == InputKind::kSpikes};
  options.may_be_rough = kind == InputKind::kLarge && std::ranges::all_of(checked_args(invocation), [](const Arg* arg) {
                           return is_float(arg->dtype);
                         });
  for (const Arg* arg : checked_args(invocation)) {
    options.outputs[arg->name()] = {arg->shape, arg->dtype, arg->spec->unordered, sorted_run_of(*arg)};
  }
  return options;
}

void expect_of_function(const Invocation& invocation, const Tensors& inputs, EnsembleOptions options,
                        const FunctionCaller& call, Expected& expected) {
  options.masks = [&](const Tensors& outputs) {
    return defined_masks(invocation, scope_with(invocation, inputs), outputs, expected.context);
  };
  const auto function = [&](const Tensors& given, const RunRequest& request) {
    return call(*invocation.suite->reference_function, invocation, given, checked_args(invocation), request);
  };
  EnsembleResult result = run_ensemble(function, inputs, options, expected.context);
  expected.outputs = std::move(result.expected);
  expected.trace = std::move(result.trace);
  expected.why_untraced = std::move(result.why_untraced);
  expected.why_on_host = std::move(result.why_on_host);
  expected.noise = result.noise;
  expected.rough = result.rough;
}

// A bound for the worst case lets all of a row's narrow roundings go one way, which they do not.
void add_gains(const Invocation& invocation, const Tensors& inputs, EnsembleOptions options, const Tensors& masks,
               Expected& expected) {
  const auto evaluate_outputs = [&](const Tensors& given, Context& context) {
    Scope scope = scope_with(invocation, given);
    return evaluate_reference(invocation, scope, context);
  };
  std::erase_if(options.outputs, [&](const auto& output) { return !expected.outputs.contains(output.first); });
  options.masks = [&](const Tensors& /*outputs*/) { return masks; };
  for (auto& [name, gains] : gains_of_expressions(evaluate_outputs, inputs, options, expected.context)) {
    expected.outputs.at(name).set_gains(std::move(gains));
  }
}

void expect_of_expressions(const ReferenceQuestion& question, Expected& expected) {
  const auto& [invocation, inputs, kind, precision, trial] = question;
  Context& context = expected.context;
  Scope scope = scope_with(invocation, inputs);
  const Tensors values = evaluate_reference(invocation, scope, context);
  Tensors masks = defined_masks(invocation, scope, {}, context);
  for (const Arg* arg : checked_args(invocation)) {
    if (const auto value = values.find(arg->name()); value != values.end()) {
      expected.outputs.try_emplace(arg->name(), value->second, arg->shape, arg->dtype,
                                   arg->spec->defined ? masks.at(arg->name()) : nullptr, arg->spec->unordered, context,
                                   sorted_run_of(*arg));
    }
  }
  if (kind == InputKind::kNormal && !trial && invocation.image_bytes <= kLargestImageWithGains) {
    add_gains(invocation, inputs, ensemble_options(invocation, kind), masks, expected);
  }
}

// It has no limits of its own, and keeps the reference's values, if there are any, to be shown.
void leave_to_accept(const Arg& arg, Expected& expected) {
  const auto known = expected.outputs.extract(arg.name());
  const ValuePtr shown = known ? share(known.mapped().reference()) : integer_constant(0);
  Context ignored;
  expected.outputs.try_emplace(arg.name(), shown, arg.shape, arg.dtype, bool_constant(false), false, ignored);
}

}  // namespace

std::vector<const Arg*> checked_args(const Invocation& invocation) {
  std::vector<const Arg*> outputs;
  for (const auto& arg : invocation.args) {
    if (arg.is_checked()) {
      outputs.push_back(&arg);
    }
  }
  return outputs;
}

Scope scope_with(const Invocation& invocation, const Tensors& tensors) {
  Scope scope = invocation.constants();
  for (const auto& [name, value] : tensors) {
    scope[name] = {value};
  }
  return scope;
}

Expected expect_outputs(const Invocation& invocation, const Tensors& inputs, InputKind kind, const Precision& precision,
                        const FunctionCaller& call, bool trial) {
  const ReferenceQuestion question{invocation, inputs, kind, precision, trial};
  return invocation.suite->reference_function ? call.answer(question) : work_out(question, call);
}

Context context_for(const ReferenceQuestion& question) {
  Context context = question.invocation.context();
  context.precision = question.precision;
  context.specials = question.kind == InputKind::kSpecials;
  context.wanted_score = question.kind == InputKind::kLarge ? kLargeScore : 0;
  return context;
}

Expected work_out(const ReferenceQuestion& question, const FunctionCaller& call) {
  const auto& [invocation, inputs, kind, precision, trial] = question;
  Expected expected{.context = context_for(question)};
  if (invocation.suite->reference_function) {
    EnsembleOptions options = ensemble_options(invocation, kind);
    options.trial = trial;
    expect_of_function(invocation, inputs, std::move(options), call, expected);
  } else {
    expected.context.products.helper = call.product_helper;
    expect_of_expressions(question, expected);
  }
  for (const Arg* arg : checked_args(invocation)) {
    if (arg->spec->accept) {
      leave_to_accept(*arg, expected);
    }
  }
  return expected;
}

}  // namespace kassay
