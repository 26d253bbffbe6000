#include "harness/bisect/plain_code.h"

#include <gmock/gmock.h>

namespace kassay {
namespace {

TEST(PlainCode, MlirLosesItsLocations) {
  const std::string text = R"mlir(#loc = loc("/cache/builds/a-0/kernel (1).py":6:1)
^bb0(%a: f32 loc(callsite(#loc10 at #loc28)), %b: f32 loc("odd)name"(#loc))):
  %m = ttg.local_alloc(%a) : f32 loc(#loc34)
)mlir";
  EXPECT_EQ(plain_code("k.ttgir", text), "^bb0(%a: f32, %b: f32):\n  %m = ttg.local_alloc(%a) : f32\n");
}

TEST(PlainCode, ValuesAreComparedByTheirUsesAndNotTheirNames) {
  const std::string named = with_numbered_values("k.ttir", "%sum_1 = sub %x, %y\nuse %sum_1, %x\n");
  EXPECT_EQ(named, with_numbered_values("k.ttir", "%7 = sub %arg0, %arg1\nuse %7, %arg0\n"));
  EXPECT_NE(named, with_numbered_values("k.ttir", "%7 = sub %arg0, %arg1\nuse %7, %arg1\n"));
  EXPECT_EQ(with_numbered_values("k.ptx", "mov %r1, %tid.x;"), "mov %r1, %tid.x;");
}

TEST(PlainCode, PtxKeepsOnlyWhatRuns) {
  const std::string text = R"(// Cuda compilation tools, release 13.0
.version 9.0
.visible .entry k() {
  .local .b8 depot[8];
  .loc 1 8 42  // kernel.py:8:42
$L__tmp0:
$L__BB0_1:  // =>This Inner Loop Header
  bra $L__BB0_1;
}
  .file 1 "/somewhere/kernel.py"
  .section .debug_info
  {
.b8 47
  }
.global .b8 table[1] = {3};
)";
  EXPECT_EQ(plain_code("k.ptx", text),
            ".visible .entry k() {\n  .local .b8 depot[8];\n$L__BB0_1:\n  bra $L__BB0_1;\n}\n"
            ".global .b8 table[1] = {3};\n");
}

TEST(PlainCode, OperandsAndStringsAreNotComments) {
  const std::string text = "\tadd x0, x0, #16\n\t.string \"a // b # c\"\n";
  EXPECT_EQ(plain_code("kernel.s", text), text);
}

TEST(PlainCode, SourceLosesTheBuildsFolderAndHelionsLocations) {
  EXPECT_EQ(plain_code("generated.py", "  # src[k.py:3]: y = x\n  f('/c/builds/ab-0/src/lib.py')\n"),
            "  f('src/lib.py')\n");
}

}  // namespace
}  // namespace kassay
