#include <gtest/gtest.h>

#include "tests/fuzz/readers.h"

namespace kassay {
namespace {

// A case whose name starts with "bad-" must be refused, and any other accepted.
TEST(FuzzCases, AreAcceptedOrRefusedAsTheirNamesSay) {
  for (const auto& [name, accepts] : fuzz::kReaders) {
    int cases = 0;
    for (const auto& file : fs::directory_iterator(fs::path(KASSAY_SOURCE_DIR) / "tests/fuzz/cases" / name)) {
      SCOPED_TRACE(file.path());
      EXPECT_EQ(accepts(read_file(file)), !file.path().filename().string().starts_with("bad-"));
      ++cases;
    }
    EXPECT_GT(cases, 0) << name;
  }
}

}  // namespace
}  // namespace kassay
