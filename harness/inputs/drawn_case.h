#pragma once

#include <stdexcept>

#include "harness/inputs/draw.h"
#include "harness/inputs/expected.h"

namespace kassay {

// Inputs of one kind, and what a correct kernel makes of them.
struct DrawnCase {
  InputKind kind = InputKind::kExact;
  Tensors inputs;  // Every tensor that holds data before the launch, hidden ones too.
  Expectations expected;
  bool has_products_from_gpu = false;
  Trace trace;
  std::string narrowing;           // What the inputs were cut down to, if that is far from their kind.
  std::vector<std::string> notes;  // What a user should know of the inputs or the bounds.
  Draw draw;
  int number = 0;       // Of a further draw.
  std::string purpose;  // What a further draw is for.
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

// Narrows nothing. Nothing if the reference is undefined, overflows or fails on these inputs.
std::optional<DrawnCase> draw_once(const Invocation& invocation, const Draw& draw, std::uint64_t seed,
                                   const FunctionCaller& call);

Tensors draw_inputs(const Invocation& invocation, const Draw& draw, std::uint64_t seed, const FunctionCaller& call);

}  // namespace kassay
