#include "harness/releases/releases.h"

#include <gmock/gmock.h>

#include "harness/support/error.h"

namespace kassay {
namespace {

TEST(Releases, AreOrderedAsPipOrdersThem) {
  const std::vector<std::string> rising{"0.1.7",   "0.1.7.post1", "0.1.10", "3.7.dev2",
                                        "3.7.0a1", "3.7.0rc1",    "3.7.0",  "3.10"};
  for (std::size_t i = 1; i < rising.size(); ++i) {
    EXPECT_TRUE(is_newer_release(rising[i], rising[i - 1])) << rising[i];
    EXPECT_FALSE(is_newer_release(rising[i - 1], rising[i])) << rising[i];
  }
  EXPECT_FALSE(is_newer_release("3.7.0+git1a2b", "3.7"));
  EXPECT_FALSE(is_newer_release("3.7", "3.7.0+git1a2b"));
}

TEST(Releases, NvidiasBecomeTheCudaCompilerAndOthersComeFirstOnThePath) {
  const TemporaryFolder folder;
  const InstalledRelease release{folder.path()};
  EXPECT_THROW(with_release({}, "nvidia-cuda-nvcc-cu12", release), UsageError);
  const fs::path root = folder.path() / "nvidia/cu13";
  for (const char* file : {"bin/nvcc", "bin/nvcc.profile", "lib/libnvrtc.alt.so.13", "lib/libnvrtc.so.13"}) {
    write_file(root / file, "");
  }
  EXPECT_EQ(with_release({}, "NVIDIA_cuda_nvcc", release).compilers.at("cuda"), root / "bin/nvcc");
  EXPECT_EQ(with_release({}, "nvidia-cuda-nvrtc", release).compilers.at("cuda"), root / "lib/libnvrtc.so.13");
  EXPECT_EQ(with_release({.environment = {{"PYTHONPATH", "/mine"}}}, "triton", release).environment.at("PYTHONPATH"),
            folder.path().string() + ":/mine");
}

TEST(Releases, ThePythonIsThatOfTheToolchain) {
  EXPECT_EQ(python_for("triton", {.compilers = {{"helion", "/h"}, {"triton", "/t"}}}), "/t");
  EXPECT_EQ(python_for("triton", {.compilers = {{"cuda", "/c"}, {"python", "/p"}, {"torch", "/t"}}}), "/t");
}

TEST(Releases, OfflineOnlyWholeInstallsCount) {
  const TemporaryFolder cache;
  const ReleaseSource source{.cache = cache.path(), .offline = true};
  EXPECT_THAT(list_releases("nvidia-cuda-nvrtc", source), testing::IsEmpty());
  EXPECT_THROW(install_release("nvidia-cuda-nvrtc", "13.0.88", source), std::runtime_error);
  EXPECT_THAT(list_releases("nvidia-cuda-nvrtc", source), testing::IsEmpty());
  for (const auto& entry : fs::directory_iterator(cache.path() / "builds")) {
    if (entry.path().filename() != "locks") {
      write_file(entry.path() / "packages/file", "");
      write_file(entry.path() / "size", "0");
    }
  }
  EXPECT_THAT(list_releases("nvidia-cuda-nvrtc", source), testing::ElementsAre("13.0.88"));
  EXPECT_TRUE(fs::exists(install_release("nvidia-cuda-nvrtc", "13.0.88", source).folder / "file"));
}

}  // namespace
}  // namespace kassay
