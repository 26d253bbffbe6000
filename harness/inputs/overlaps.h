#pragma once

#include "harness/inputs/expected.h"

namespace kassay {

// Where buffers overlap, or a stride is zero, the reference must see what the kernel will. Of two args that share an
// element, the one that is described more narrowly gives it. Throws if that breaks the other's limits.
void reconcile_overlaps(const Invocation& invocation, Tensors& inputs);

}  // namespace kassay
