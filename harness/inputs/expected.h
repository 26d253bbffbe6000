#pragma once

#include "harness/suite/invocation.h"
#include "references/ensemble.h"

namespace kassay {

using Tensors = std::map<std::string, ValuePtr>;
using Expectations = std::map<std::string, Expectation>;

std::vector<const Arg*> checked_args(const Invocation& invocation);
// The constants, and `tensors`.
Scope scope_with(const Invocation& invocation, const Tensors& tensors);

// What a correct kernel makes of some inputs, and what working that out showed of them.
struct Expected {
  Expectations outputs;
  Context context;
  Trace trace;  // These four are for a function reference.
  std::string why_untraced;
  std::string why_on_host;
  double noise = 0;
  bool rough = false;
};

struct ReferenceQuestion {
  const Invocation& invocation;
  const Tensors& inputs;
  InputKind kind;
  const Precision& precision;
  bool trial = false;  // The answer may be rough: it is only to learn whether the inputs will do.
};

// The way to a suite's Python and C++ functions.
struct FunctionCaller {
  // Calls one on `inputs`, for the values of `outputs`.
  Runs operator()(const UserFunction& function, const Invocation& invocation, const Tensors& inputs,
                  const std::vector<const Arg*>& outputs, const RunRequest& request) const {
    return call(function, invocation, inputs, outputs, request);
  }

  std::function<Runs(const UserFunction&, const Invocation&, const Tensors&, const std::vector<const Arg*>&,
                     const RunRequest&)>
      call;
  // As work_out(), for a reference function. It may remember an earlier answer.
  std::function<Expected(const ReferenceQuestion&)> answer;
  // For expressions. It may be null.
  std::shared_ptr<ProductHelper> product_helper;
};

Expected expect_outputs(const Invocation& invocation, const Tensors& inputs, InputKind kind, const Precision& precision,
                        const FunctionCaller& call, bool trial = false);
// The same, always afresh.
Expected work_out(const ReferenceQuestion& question, const FunctionCaller& call);
// Before anything is found out.
Context context_for(const ReferenceQuestion& question);

}  // namespace kassay
