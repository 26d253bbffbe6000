#pragma once

#include "references/ensemble.h"

namespace kassay {

using EvaluateOutputs = std::function<NamedValues(const NamedValues& inputs, Context& context)>;

// Limits on the gains of expressions whose results a kernel may keep in a narrow format, from evaluating them with each
// rounded at random. There are none where those roundings are not the whole story: with no such format, with a narrow
// accumulator, or with an operation that jumps or that hides a recurrence.
std::map<std::string, std::shared_ptr<const Gains>> gains_of_expressions(const EvaluateOutputs& evaluate_outputs,
                                                                         const NamedValues& inputs,
                                                                         const EnsembleOptions& options,
                                                                         Context context);

}  // namespace kassay
