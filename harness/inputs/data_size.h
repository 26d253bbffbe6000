#pragma once

#include "harness/suite/invocation.h"

namespace kassay {

// Estimates of the memory for a variant's test data. What a reference function takes for itself cannot be foreseen.

// For one kind of input, while any variant needs it.
std::uint64_t kept_bytes_of_kind(const Invocation& invocation);
// Besides, while one kind is being prepared.
std::uint64_t working_bytes_of_kind(const Invocation& invocation);

}  // namespace kassay
