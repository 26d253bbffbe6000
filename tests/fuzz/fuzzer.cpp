// Built once for each reader, which KASSAY_FUZZ_READER names.
#include "tests/fuzz/readers.h"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  kassay::fuzz::kReaders.at(KASSAY_FUZZ_READER)({data, size});
  return 0;
}
