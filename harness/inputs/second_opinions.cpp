#include "harness/inputs/second_opinions.h"

#include "harness/inputs/image.h"
#include "harness/suite/reference.h"
#include "references/encoding.h"
#include "references/mismatch.h"
#include "references/opaque.h"
#include "references/operations/elementwise.h"

namespace kassay {
namespace {

// Each breaks a tie the other way with a chance of a half or more.
constexpr int kTieBreaks = 8;
constexpr double kTieBreakSize = 0x1p-40;

ValuePtr true_value(const Invocation& invocation, const Arg& output, const Tensors& inputs,
                    const FunctionCaller& call) {
  if (const auto& function = invocation.suite->reference_function) {
    return call(*function, invocation, inputs, checked_args(invocation), {}).truth.at(output.name());
  }
  Scope scope = scope_with(invocation, inputs);
  Context context = invocation.context();
  return broadcast_to(evaluate_reference(invocation, scope, context).at(output.name()), output.shape);
}

}  // namespace

Array<std::uint8_t> rejected_by_accept(const Invocation& invocation, const Arg& output, Tensors inputs,
                                       const std::byte* after, const FunctionCaller& call) {
  for (const Arg* arg : checked_args(invocation)) {
    if (arg->spec->role == Role::kInOut) {
      inputs[arg->name() + "_before"] = inputs.at(arg->name());
    }
    inputs[arg->name()] = share(read_tensor(after, *arg));
  }
  Arg mask = output;
  mask.dtype = DType::kBool;
  const ValuePtr right = call(*output.spec->accept, invocation, inputs, {&mask}, {}).truth.at(output.name());
  Array<std::uint8_t> rejected(right->size());
  std::ranges::transform(right->integers, rejected.begin(), [](Integer is_right) { return is_right == 0 ? 1 : 0; });
  return rejected;
}

std::map<std::string, std::string> faults_of_native_reference(const Invocation& invocation, const Tensors& inputs,
                                                              const Expectations& expected,
                                                              const FunctionCaller& call) {
  const UserFunction& function = invocation.suite->reference_function.value();
  std::map<std::string, std::string> faults;
  Tensors results;
  try {
    results = call(function, invocation, inputs, checked_args(invocation), {.mode = RunMode::kNative}).truth;
  } catch (const std::runtime_error&) {
    return faults;  // It was only promised f64.
  }
  for (const auto& [name, value] : results) {
    const Expectation& expectation = expected.at(name);
    Array<std::byte> stored(value->size() * bytes_of(expectation.dtype()));
    encode_tensor(*value, expectation.dtype(), stored.data());
    if (!expectation.accepts(stored.data())) {
      Array<std::byte> before = stored;
      std::ranges::for_each(before, [](std::byte& byte) { byte = ~byte; });
      faults[name] = diagnose(expectation, stored.data(), before.data()).description;
    }
  }
  return faults;
}

std::int64_t count_ties(const Invocation& invocation, const Arg& output, const Tensors& inputs,
                        const Array<std::uint8_t>& wrong, const FunctionCaller& call) {
  const ValuePtr truth = true_value(invocation, output, inputs, call);
  Array<std::uint8_t> tied(wrong.size(), 0);
  for (int seed = 0; seed < kTieBreaks; ++seed) {
    const ValuePtr other = true_value(invocation, output, jittered(inputs, kTieBreakSize, seed), call);
    for (std::int64_t i = 0; i < std::ssize(wrong); ++i) {
      tied[i] |= wrong[i] != 0 && other->number(i) != truth->number(i) ? 1 : 0;
    }
  }
  return std::ranges::count(tied, 1);
}

}  // namespace kassay
