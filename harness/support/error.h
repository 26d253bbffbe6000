#pragma once

#include <stdexcept>

namespace kassay {

// The user's command line or files are at fault: exit status 2. Any other exception gives 3.
class UsageError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace kassay
