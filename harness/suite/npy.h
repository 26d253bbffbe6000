#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "references/value.h"

namespace kassay {

// NumPy's .npy, versions 1 to 3, in either byte order and either element order. Throws std::runtime_error.
// ml_dtypes saves bf16 and e4m3 as untyped bytes, which are read as `declared`.
Value parse_npy(std::string_view bytes, std::optional<DType> declared = std::nullopt);
// Formats that NumPy lacks are widened to f32.
std::string to_npy(const Value& value, DType dtype);

}  // namespace kassay
