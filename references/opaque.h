#pragma once

#include <functional>
#include <map>
#include <string>

#include "references/expression/evaluate.h"

namespace kassay {

using NamedValues = std::map<std::string, ValuePtr>;

// Calls a function that cannot be seen into, and estimates a bound for each of its real results from how they move
// when the inputs are disturbed. docs/bounds.md says what that assumes.
NamedValues evaluate_opaque(const std::function<NamedValues(const NamedValues&)>& function, const NamedValues& inputs,
                            Context& context);

}  // namespace kassay
