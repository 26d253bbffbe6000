#pragma once

#include <string>

namespace kassay {

// What names one suite on a command line: its file, or for a `kassay.check`, `/path/test_x.py::test_name`.
inline std::string suite_address(const std::string& file, const std::string& name) {
  const auto test = name.find(".py::");
  return file.ends_with(".py") && test != std::string::npos ? file + name.substr(test + 3) : file;
}

}  // namespace kassay
