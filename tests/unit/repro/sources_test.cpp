#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "harness/repro/headers.h"
#include "harness/repro/listing.h"
#include "harness/repro/paths.h"
#include "harness/repro/python_modules.h"
#include "harness/repro/python_syntax.h"

namespace kassay {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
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

TEST_F(ReproSources, PastesOnlyWhatAPythonKernelReaches) {
  write("pkg/__init__.py", "");
  write("pkg/sizes.py", "import os\nWIDTH = 8\nHOME = os.getcwd()\n");
  write("pkg/util.py", "import triton\n\ndef twice(x):\n    return 2 * x\n\n@triton.jit\ndef unused():\n    pass\n");
  const auto kernel = write("pkg/k.py", R"("""Doc."""
import sys
from . import sizes
from .util import twice as double
sys.path.insert(0, "/home/someone")

def other():
    return """
def kernel(): pass
"""

# Kept with it.
def kernel(
x):
    return double(sizes.WIDTH)  # other()

if __name__ == "__main__":
    other()
)");
  EXPECT_EQ(with_local_modules(kernel.string(), {"kernel"}, {}, false, beside_).text, R"(WIDTH = 8


def twice(x):
    return 2 * x


double = twice


# Kept with it.
def kernel(
x):
    return double(WIDTH)  # other()
)");
  EXPECT_TRUE(beside_.empty());
}

TEST_F(ReproSources, CopiesModulesWhoseNamesClash) {
  write("helper.py", "SIZE = 1\ndef size():\n    return SIZE\n");
  const auto kernel = write("k.py", "from helper import size\nSIZE = 2\ndef kernel():\n    return size() + SIZE\n");
  EXPECT_THAT(with_local_modules(kernel.string(), {"kernel"}, {}, false, beside_).text,
              HasSubstr("from helper import"));
  EXPECT_THAT(beside_, ElementsAre(Key("helper.py")));
}

TEST_F(ReproSources, ImportsFromAnInstalledPackage) {
  const auto source = with_local_modules("ops.gemm", {"make"}, {folder_.path()}, false, beside_);
  EXPECT_EQ(source.text, "from ops.gemm import make\n");
  EXPECT_EQ(source.needs, "ops");
}

TEST(PythonSyntax, ReadsParameters) {
  EXPECT_THAT(python_parameters("def f(a,  # b, c\n  N: tl.constexpr = (1, 2),\n):\n  pass\n", "f"),
              ElementsAre("a", "N:tl.constexpr=(1,2)"));
}

TEST(MergedListing, StatesOnceWhatBothVariantsShare) {
  const Listing fault{{"    a = 1", "    b = 2", "    run()"}};
  const Listing control{{"    a = 1", "    b = 3", "    c = 4", "    run()"}};
  EXPECT_EQ(merged_listing(fault, control, Language::kPython),
            "    a = 1\n    if CONTROL:\n        b = 3\n        c = 4\n    else:\n        b = 2\n    run()\n");
  EXPECT_EQ(merged_listing({{"x", "y"}}, {{"y"}}, Language::kCudaCpp), "#ifdef CONTROL\n#else\nx\n#endif\ny\n");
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
