#pragma once

#include <string>

namespace kassay {

// Short output, as it is. Of long output, the lines that name the failure and the pass, then their neighbours and both
// ends. Each gap says how many lines it stands for.
std::string excerpt_of(const std::string& output);

}  // namespace kassay
