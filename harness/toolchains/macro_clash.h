#pragma once

#include "harness/toolchains/binary.h"

namespace kassay {

// A C++ kernel's params are macros, and so rewrite any header that uses one's name for itself, as <mma.h> uses T.
// Adds a line on that to a failure's message, if a file that its log points at declares such a name.
void add_macro_clash_hint(Binary& failed, const Json& params);

}  // namespace kassay
