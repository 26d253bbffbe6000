#pragma once

#include <string>

#include "harness/descriptors/descriptor.h"
#include "harness/support/json.h"
#include "references/dtype.h"

namespace kassay {

// `kassay::half` (from kassay/dtypes.h), `__half` or `float16`.
std::string spell_dtype(DType dtype, Language language);
// An axis value as source text. A string stands as it is, unquoted.
std::string spell(const Json& value, Language language);
// For the worker protocol: dtypes become {"dtype": "f16"}, and numbers that are not finite become strings.
Json tag_dtypes(const Json& value);

}  // namespace kassay
