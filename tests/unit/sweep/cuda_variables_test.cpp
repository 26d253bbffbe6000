#include "harness/sweep/cuda_variables.h"

#include <gtest/gtest.h>

#include "harness/support/files.h"
#include "harness/support/process.h"

namespace kassay {
namespace {

// With the variable that nvcc gives each file that has kernels.
std::string library_with(const std::string& body, const std::string& flag = "-O0") {
  const TemporaryFolder folder;
  write_file(folder.path() / "a.cpp", "static int __cudaFatCubinHandle; extern \"C\" int launch(int n) { " + body +
                                          " return n + ++__cudaFatCubinHandle; }");
  run_command({{"c++", "-shared", "-fPIC", flag, folder.path() / "a.cpp", "-o", folder.path() / "a.so"}}, 60);
  return read_file(folder.path() / "a.so");
}

TEST(CudaVariables, CountOnTheDeviceOnlyIfTheyAreUsed) {
  const std::string unused =
      ".global .align 4 .u32 kWarps = 2;\n.visible .global .align 8 .u64 kassay_entry = sums;\n"
      ".global .align 4 .b8 $kept[16];\n.visible .entry sums(.param .u64 .ptr .global .align 4 x)\n{\n"
      "  ld.global.f32 %f1, [%rd1];\n";
  EXPECT_FALSE(uses_device_variables(unused));
  EXPECT_TRUE(uses_device_variables(unused + "  st.global.u32 [$kept+4], %r1;\n"));
  EXPECT_TRUE(uses_device_variables(unused + "  mov.u64 %rd2, kWarps;\n"));
}

TEST(CudaVariables, AreFoundOnTheHostOrAssumedWhereTheyCannotBeSeen) {
  const std::string plain = library_with("");
  EXPECT_FALSE(may_have_host_variables(plain));
  EXPECT_TRUE(may_have_host_variables(library_with("static int kept = n; n = kept;")));
  EXPECT_TRUE(may_have_host_variables(library_with("thread_local int calls; n += ++calls;")));
  EXPECT_TRUE(may_have_host_variables(plain.substr(0, 1000)));
  EXPECT_TRUE(may_have_host_variables(library_with("", "-s")));
}

}  // namespace
}  // namespace kassay
