#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace kassay {

// What one block may use, from python/kassay_adapter/gpu_limits.json, which the Python adapters read too.

std::int64_t most_threads_in_block();
// For a name such as sm_90a or gfx942. Nothing if the table does not know it.
std::optional<std::int64_t> most_shared_bytes(const std::string& arch);

}  // namespace kassay
