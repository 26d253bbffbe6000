#pragma once

#include <string>

namespace kassay {

// The functions that `body` calls to arrange memory as the sweep did: unmapped pages, late inputs and poisoned shared
// memory. Those for a GPU use `must`.
std::string cpp_memory_helpers(const std::string& body);

}  // namespace kassay
