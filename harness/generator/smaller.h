#pragma once

#include <functional>

#include "harness/generator/dialect.h"

namespace kassay::generator {

// Makes an edited copy of the program that it was proposed for. The copy may be invalid, and may hold dead code.
using Proposal = std::function<Program()>;

// A pass only proposes, boldest first. Its proposals refer to `program` and `known`.
using ReductionPass = std::vector<Proposal> (*)(const Dialect&, const Program& program,
                                                const std::vector<Known>& known);

// In the order in which to run them.
std::span<const ReductionPass> reduction_passes();

// Falls with every step that is worth taking, so that a reduction ends.
std::vector<std::int64_t> complexity_of(const Dialect& dialect, const Program& program);

}  // namespace kassay::generator
