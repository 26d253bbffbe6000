#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>

#include "harness/suite/invocation.h"
#include "references/expectation.h"

namespace kassay {

using Tensors = std::map<std::string, ValuePtr>;

// Calls a suite's Python or C++ function on `inputs`, for the values of `outputs`.
using FunctionCaller = std::function<Tensors(const UserFunction& function, const Invocation& invocation,
                                             const Tensors& inputs, const std::vector<const Arg*>& outputs)>;

// Inputs of one kind, and what a correct kernel makes of them.
struct DrawnCase {
  InputKind kind = InputKind::kExact;
  Tensors inputs;                               // Every tensor that holds data before the launch, hidden ones too.
  std::map<std::string, Expectation> expected;  // By output.
  std::string note;  // Why the inputs are narrower than the suite allows, if a user should know.
};

// The kinds that apply, out of `chosen` or, if that is empty, out of the suite's own.
std::vector<InputKind> input_kinds(const Invocation& invocation, const std::vector<std::string>& chosen);

// The reference is undefined on some inputs, as it is for a division by zero or an index out of range.
class UndefinedReference : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Draws inputs, narrowing them until the reference does not overflow. The same seed gives the same test case.
// Throws UndefinedReference if no draw will do.
DrawnCase draw_case(const Invocation& invocation, InputKind kind, std::uint64_t seed, const FunctionCaller& call);

// The expected outputs for given inputs. `context` starts as Invocation::context() and learns of overflow.
std::map<std::string, Expectation> expect_outputs(const Invocation& invocation, const Tensors& inputs, Context& context,
                                                  const FunctionCaller& call);

}  // namespace kassay
