#pragma once

#include "harness/suite/invocation.h"
#include "references/ensemble.h"

namespace kassay {

using Tensors = std::map<std::string, ValuePtr>;
using Expectations = std::map<std::string, Expectation>;

// Calls a suite's Python or C++ function on `inputs`, for the values of `outputs`.
using FunctionCaller =
    std::function<Runs(const UserFunction& function, const Invocation& invocation, const Tensors& inputs,
                       const std::vector<const Arg*>& outputs, const RunRequest& request)>;

std::vector<const Arg*> checked_args(const Invocation& invocation);
// The constants, and `tensors`.
Scope scope_with(const Invocation& invocation, const Tensors& tensors);

// What a correct kernel makes of some inputs, and what working that out showed of them.
struct Expected {
  Expectations outputs;
  Context context;
  Trace trace;  // These four are for a function reference.
  std::string why_untraced;
  double noise = 0;
  bool rough = false;
};

// A `trial` may be rough: it is only to learn whether the inputs will do.
Expected expect_outputs(const Invocation& invocation, const Tensors& inputs, InputKind kind, const Precision& precision,
                        const FunctionCaller& call, bool trial = false);

}  // namespace kassay
