// Compiled in place of a C++ reference, which KASSAY_SOURCE and KASSAY_FUNCTION name.

#include "kassay/reference.h"

#ifdef KASSAY_SOURCE
#include KASSAY_SOURCE

extern "C" const char* kassay_reference(const KassayTensor* inputs, std::int64_t input_count,
                                        const KassayTensor* outputs, std::int64_t output_count) {
  static std::string failure;
  try {
    kassay::Outputs results(outputs, output_count);
    KASSAY_FUNCTION(kassay::Inputs(inputs, input_count), results);
    return nullptr;
  } catch (const std::exception& error) {
    failure = error.what();
    return failure.c_str();
  }
}
#endif
