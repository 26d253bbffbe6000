#pragma once

#include <string>

namespace kassay {

// "Debian GNU/Linux 12 (bookworm), x86_64, <the processor>"
std::string describe_system();

// The model and instruction sets that a compiler finds when it compiles for the machine that it is on.
const std::string& processor_features();

}  // namespace kassay
