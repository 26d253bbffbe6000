#pragma once

#include <string>

namespace kassay {

// Whether device code uses a variable in global or constant memory. nvcc also declares some that nothing uses.
bool uses_device_variables(const std::string& ptx);

// Whether the library that nvcc made of a launcher may have variables besides the CUDA runtime's and nvcc's own. It
// is true if that cannot be told, as it cannot of a stripped library.
bool may_have_host_variables(const std::string& library);

}  // namespace kassay
