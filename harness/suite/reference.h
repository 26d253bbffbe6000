#pragma once

#include <map>

#include "harness/suite/invocation.h"
#include "harness/suite/variant.h"

namespace kassay {

// Evaluates a suite's reference entries in order and returns the outputs'. `scope` holds the constants and inputs,
// and gains the entries that the `defined` masks need; an inout arg keeps its value from before the launch.
std::map<std::string, ValuePtr> evaluate_reference(const Invocation& invocation, Scope& scope, Context& context);

// The elements of the largest tensors that evaluate_reference makes.
struct ReferenceSizes {
  std::int64_t in_one_operation = 0;
  std::int64_t from_blocks = 0;
};
ReferenceSizes sizes_of_reference(const Invocation& invocation);

// Shows each tensor that the reference's expressions would make, as a placeholder.
void trace_reference(const Invocation& invocation,
                     const std::function<void(const std::string& operation, const Value& result)>& see);

// The value of a formula, which must broadcast to the arg's shape.
ValuePtr evaluate_for_arg(const Formula& formula, const Arg& arg, const Scope& scope, Context& context);
// The contents of an arg's `file`. Throws UsageError unless it has the arg's shape.
ValuePtr load_arg_file(const Arg& arg);

// Throws UsageError for an unknown name or a mismatch of shapes, computing nothing.
void check_reference(const Invocation& invocation);

// These throw UsageError if an output has nothing to be judged by, and so cannot be launched.
void require_reference(const Suite& suite);
void require_references(const std::vector<Variant>& variants);

}  // namespace kassay
