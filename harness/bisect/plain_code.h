#pragma once

#include <string>

namespace kassay {

// A file of generated code without what differs though the code does not: source locations, debug sections, comments
// in assembly, the compiler's version, and the folder that it was built in. `name` gives the language.
std::string plain_code(const std::string& name, const std::string& text);

// MLIR names values after their source locations, so this numbers them in order. Other code stays as it is.
std::string with_numbered_values(const std::string& name, const std::string& code);

}  // namespace kassay
