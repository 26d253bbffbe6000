#pragma once

#include "harness/inputs/test_data.h"

namespace kassay {

// These move large arrays from memory to the temporary folder. They stay where they are in the address space, and can
// only be read from then on. False if there was no room for some.
bool spill(const TestCase& test_case);
bool spill(const Expectations& expected);

}  // namespace kassay
