#pragma once

#include "harness/inputs/expected.h"

namespace kassay {

// The bytes are the fields as they lie in memory, so only the same build of kassay may read them back.
std::string bytes_of_expected(const Expected& expected);
// Fills in what expect_outputs() works out. Throws std::runtime_error if the bytes are cut short.
void restore_expected(std::string_view bytes, Expected& expected);

}  // namespace kassay
