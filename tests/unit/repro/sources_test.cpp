#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "harness/repro/headers.h"
#include "harness/repro/listing.h"
#include "harness/repro/paths.h"

namespace kassay {
namespace {

using testing::ElementsAre;
using testing::Key;

class ReproSources : public testing::Test {
 protected:
  fs::path write(const std::string& name, const std::string& text) {
    write_file(folder_.path() / name, text);
    return folder_.path() / name;
  }

  TemporaryFolder folder_;
  ReproFiles beside_;
};

TEST_F(ReproSources, PastesEachLocalHeaderOnce) {
  write("inc/a.h", "#pragma once\nint a;\n");
  write("b.h", "#ifndef B\n#define B\n#include <a.h>\nint b;\n#endif\n");
  const auto kernel = write("k.cpp", "#include \"b.h\"\n#include \"a.h\"\n#include \"b.h\"\n#include <cmath>\n");
  EXPECT_EQ(with_local_headers({kernel}, {folder_.path() / "inc"}, false, beside_),
            "#ifndef B\n#define B\nint a;\nint b;\n#endif\n#include <cmath>\n");
  EXPECT_TRUE(beside_.empty());
}

TEST_F(ReproSources, CopiesAHeaderThatAnIfMayHaveHidden) {
  write("a.h", "#pragma once\n#include \"deep/a.h\"\n");
  write("deep/a.h", "int a;\n");
  const auto kernel = write("k.cpp", "#if X\n#include \"a.h\"\n#endif\n#include \"a.h\"\n");
  EXPECT_EQ(with_local_headers({kernel}, {}, false, beside_),
            "#if X\n#include \"include/a.h\"\n#endif\n#include \"include/a.h\"\n");
  EXPECT_EQ(beside_,
            (ReproFiles{{"include/a.h", "#pragma once\n#include \"1_a.h\"\n"}, {"include/1_a.h", "int a;\n"}}));
}

TEST_F(ReproSources, EndsOnAHeaderThatIncludesItself) {
  write("loop.h", "#include \"loop.h\"\n#include \"loop.h\"\n");
  with_local_headers({write("k.cpp", "#include \"loop.h\"\n")}, {}, false, beside_);
  EXPECT_THAT(beside_, ElementsAre(Key("include/loop.h")));
}

TEST(MergedListing, StatesOnceWhatBothVariantsShare) {
  EXPECT_EQ(merged_listing({{"x", "y"}}, {{"y"}}), "#ifdef CONTROL\n#else\nx\n#endif\ny\n");
}

TEST(WithoutPaths, KeepsOnlyWhatTheReaderAlsoHas) {
  EXPECT_EQ(without_paths("/home/me/work/k.cpp:3: error: a / b in '/tmp/x/y.h'"), "k.cpp:3: error: a / b in 'y.h'");
  EXPECT_EQ(without_paths(R"(File "/home/my name/env/lib/site-packages/triton/jit.py", line 3)"),
            R"(File "triton/jit.py", line 3)");
  EXPECT_EQ(without_paths("nvcc -I/opt/env/site-packages/cutlass/include -L/opt/me/lib"),
            "nvcc -Icutlass/include -Llib");
  EXPECT_EQ(without_paths("see https://gcc.gnu.org/bugs/ // x"), "see https://gcc.gnu.org/bugs/ // x");
}

}  // namespace
}  // namespace kassay
