#pragma once

#include "references/ensemble.h"

namespace kassay {

// Stands in for the roundings inside a function that cannot be seen into, as a C++ one cannot. It rounds the inputs,
// and adds what the function's own roundings in f64 show, scaled up. `truth` is what it gives for `inputs`, and the
// result may be run only on those, or plainly.
ReferenceFunction disturbing_inputs(const ReferenceFunction& function, const NamedValues& inputs, NamedValues truth,
                                    const EnsembleOutputs& outputs, const Precision& precision);

// Each real element times 1 + `size` * a random number from -1 to 1.
NamedValues jittered(NamedValues inputs, double size, std::uint64_t seed);

}  // namespace kassay
