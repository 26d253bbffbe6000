#include "references/expression/random_rounding.h"

#include "references/operations/elementwise.h"
#include "references/stretched_rounding.h"

namespace kassay {
namespace {

// An operation that is several inside counts as one rounding to this many digits fewer.
constexpr int kDigitsLostInside = 2;

bool is_one_of(std::string_view name, std::initializer_list<std::string_view> names) {
  return std::ranges::count(names, name) > 0;
}

bool is_smooth(const std::string& operation, const Value& result) {
  const bool steps = is_one_of(operation, {"cast", "cdiv", "ceil", "ceildiv", "floor", "floor_divide", "fmod", "mod",
                                           "remainder", "rint", "round", "rounded", "sign", "trunc", "trunc_div"});
  return result.errors.empty() || (result.is_real() && !steps && !operation.starts_with("gla"));
}

ValuePtr rounded_at_random(const Value& value, int digits, std::mt19937_64& random) {
  Value result = value;
  result.errors.clear();
  result.sum.reset();
  round_on_stretched_grid(result.reals, digits, random);
  return share(std::move(result));
}

bool has_only_narrow_intermediates(const Precision& precision) {
  const auto digits = [](const std::optional<DType>& dtype) { return format_of(dtype.value_or(DType::kF64)).digits; };
  return precision.intermediate && is_narrow_float(*precision.intermediate) && !precision.fp8_fast &&
         digits(precision.accumulate) >= format_of(DType::kF32).digits &&
         digits(precision.multiply) >= digits(precision.intermediate) &&
         !(precision.tf32 && digits(precision.intermediate) >= kTf32.digits);
}

}  // namespace

std::map<std::string, std::shared_ptr<const Gains>> gains_of_expressions(const EvaluateOutputs& evaluate_outputs,
                                                                         const NamedValues& inputs,
                                                                         const EnsembleOptions& options,
                                                                         Context context) {
  if (!has_only_narrow_intermediates(context.precision)) {
    return {};
  }
  const int digits = format_of(*context.precision.intermediate).digits;
  const auto outputs_of = [&](const NamedValues& given, Context own) {
    NamedValues outputs = evaluate_outputs(given, own);
    for (auto& [name, value] : outputs) {
      value = broadcast_to(value, options.outputs.at(name).shape);
    }
    return outputs;
  };
  bool smooth = true;
  Context watching = context;
  watching.after_operation = [&](const std::string& operation, const ValuePtr& result) {
    smooth = smooth && is_smooth(operation, *result);
    return result;
  };
  Runs common{.truth = outputs_of(inputs, watching), .trace = Trace{}};
  for (const auto& [name, value] : common.truth) {
    smooth = smooth && value->is_real() == is_float(options.outputs.at(name).dtype);
    common.trace->outputs[name] = {.summed = true, .narrowed = digits};
  }
  if (!smooth) {
    return {};
  }
  const auto rounded_outputs = [&](int number) {
    std::mt19937_64 random(number);
    NamedValues given = inputs;
    for (auto& [name, input] : given) {
      if (input->is_real() && format_of(input->dtype).digits > digits) {
        input = rounded_at_random(*input, digits, random);
      }
    }
    Context rounding = context;
    rounding.after_operation = [&](const std::string& operation, const ValuePtr& result) {
      const bool is_several = is_one_of(operation, {"softmax", "log_softmax", "logsumexp", "var", "std"});
      const bool may_round = result->is_real() && !result->constant && !result->errors.empty();
      return may_round ? rounded_at_random(*result, digits - (is_several ? kDigitsLostInside : 0), random) : result;
    };
    return outputs_of(given, rounding);
  };
  const auto function = [&](const NamedValues& /*inputs*/, const RunRequest& request) {
    Runs runs = common;
    for (int number = request.first; number < request.first + request.count; ++number) {
      runs.disturbed.push_back(rounded_outputs(number));
    }
    return runs;
  };
  std::map<std::string, std::shared_ptr<const Gains>> gains;
  for (const auto& [name, expected] : run_ensemble(function, inputs, options, context).expected) {
    gains[name] = expected.gains();
  }
  return gains;
}

}  // namespace kassay
