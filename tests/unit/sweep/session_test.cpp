#include "harness/sweep/session.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "harness/support/locations.h"
#include "harness/support/text.h"

namespace kassay {
namespace {

// Python runs this as it starts. It adds a line to $IMPORTS whenever $WATCHED is imported.
constexpr const char* kImportCounter = R"(import os, sys
class Counter:
    def find_spec(self, name, path=None, target=None):
        if name == os.environ["WATCHED"]:
            with open(os.environ["IMPORTS"], "a") as log:
                log.write("import\n")
sys.meta_path.insert(0, Counter())
)";

class SessionTest : public testing::Test {
 protected:
  void write(const std::string& name, const std::string& text) { write_file(folder.path() / name, text); }

  void write_suite(const std::string& kernel, const std::string& reference = "{y: 3 * x}") {
    write("suite.yaml", fmt::format("kernel: {}\naxes: {{n: [4]}}\nreference: {}\ninputs: [exact]\nargs:\n"
                                    "  - {{name: x, dtype: f32, shape: [n]}}\n"
                                    "  - {{name: y, dtype: f32, shape: [n], role: out}}\n",
                                    kernel, reference));
  }

  void write_host_suite(const std::string& reference = "{y: 3 * x}") {
    write("k.cpp",
          "#include \"factor.h\"\nextern \"C\" void k(float* x, float* y) { for (int i = 0; i < 4; ++i) y[i] = FACTOR "
          "* x[i]; }");
    write("factor.h", "#define FACTOR 3");
    write_suite("{toolchain: host, source: k.cpp, entry: k}", reference);
  }

  void watch_imports_of(const std::string& module) {
    write("site/sitecustomize.py", kImportCounter);
    options.settings.environment = {
        {"PYTHONPATH", folder.path() / "site"}, {"WATCHED", module}, {"IMPORTS", folder.path() / "imports"}};
  }

  std::int64_t imports() { return std::ranges::count(read_file(folder.path() / "imports"), '\n'); }

  VariantResult sweep(const Selection& selection = {}) {
    return session.sweep(select_variants({load_suite(folder.path() / "suite.yaml")}, selection), options)
        .variants.at(0);
  }

  TemporaryFolder folder;
  SweepOptions options{.jobs = 2, .cache = folder.path() / "cache"};
  Session session;
};

TEST_F(SessionTest, SeesAHeaderThatIsEditedBetweenSweeps) {
  write_host_suite();
  EXPECT_EQ(sweep().verdict, Verdict::kPass);
  write("factor.h", "#define FACTOR 4");
  EXPECT_EQ(sweep().verdict, Verdict::kWrong);
}

TEST_F(SessionTest, SeesACompilerThatIsEditedBetweenSweeps) {
  write_host_suite();
  write("factor.h", "");
  options.settings.compilers["host"] = folder.path() / "cc";
  for (const auto& [factor, verdict] : {std::pair{3, Verdict::kPass}, {4, Verdict::kWrong}}) {
    write("cc", fmt::format("#!/bin/sh\nexec c++ -DFACTOR={} \"$@\"\n", factor));
    fs::permissions(folder.path() / "cc", fs::perms::owner_all);
    EXPECT_EQ(sweep().verdict, verdict);
  }
}

TEST_F(SessionTest, KeepsAReferenceUntilItsHelperIsEdited) {
  write("ref.py",
        "import os\nfrom helper import FACTOR\ndef f(x):\n    open(os.environ['IMPORTS'], 'a').write('call\\n')\n    "
        "return FACTOR * x\n");
  write("site/helper.py", "FACTOR = 3");
  write_host_suite("{python: 'ref.py:f'}");
  watch_imports_of("helper");
  const VariantResult first = sweep();
  EXPECT_EQ(first.verdict, Verdict::kPass) << first.detail;
  const std::int64_t calls = imports();
  EXPECT_EQ(sweep().verdict, Verdict::kPass);
  EXPECT_EQ(imports(), calls);
  write("site/helper.py", "FACTOR = 44");
  EXPECT_EQ(sweep().verdict, Verdict::kWrong);
}

TEST_F(SessionTest, AHundredTritonSweepsImportItOnce) {
  const auto python = environment_value("KASSAY_TEST_PYTHON");
  if (!python) {
    GTEST_SKIP() << "needs KASSAY_TEST_PYTHON, a Python with Triton";
  }
  const std::string kernel =
      "import triton\nimport triton.language as tl\n@triton.jit\ndef k(x, y, N: tl.constexpr):\n"
      "    tl.store(y, N * tl.load(x))\n";
  write("k.py", kernel);
  write_suite("{toolchain: triton, source: k.py, entry: k, grid: [1], params: {N: n}}");
  watch_imports_of("triton.runtime");
  options.settings.compilers["triton"] = *python;
  options.settings.compile_only = true;
  options.settings.arch = "sm_90a";
  for (int n = 1; n <= 100; ++n) {
    const VariantResult result = sweep({.overrides = {fmt::format("n={}", n)}});
    ASSERT_EQ(result.verdict, Verdict::kCompiled) << result.detail;
  }
  EXPECT_EQ(imports(), 1);
  write("k.py", kernel + "    tl.static_assert(False)\n");
  EXPECT_EQ(sweep().verdict, Verdict::kCompileAssert);
}

}  // namespace
}  // namespace kassay
