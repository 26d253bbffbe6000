#pragma once

#include "harness/generator/dialect.h"
#include "harness/support/files.h"

namespace kassay::generator {

// Writes a program into `folder` as an ordinary suite: the kernel, suite.yaml, and its inputs and answers as .npy
// files. Gives the path of suite.yaml. `about` becomes its first comment.
fs::path write_suite(const Dialect& dialect, const Program& program, const std::string& name, const std::string& about,
                     const fs::path& folder);

}  // namespace kassay::generator
