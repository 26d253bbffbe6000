#include "harness/results/merge.h"

#include <gmock/gmock.h>

#include "harness/results/results_json.h"
#include "harness/support/error.h"
#include "tests/unit/history/runs.h"

namespace kassay {
namespace {

NamedShard shard_of_two(int index, Verdict verdict = Verdict::kPass) {
  RunResults run = gemm_run(index, {});
  run.shard = {.index = index, .count = 2, .sweep = "abc", .sweep_variants = 2};
  run.compilers = {{.toolchain = "host", .path = "/bin/c++", .identity = "gcc 12"}};
  run.variants = {gemm_variant(index, verdict)};
  return {"part" + std::to_string(index), run};
}

void expect_merge_refused(const NamedShard& second, const std::string& cause) {
  const std::vector shards{shard_of_two(1), second};
  EXPECT_THAT([&] { merge_shards(shards); }, testing::ThrowsMessage<UsageError>(testing::HasSubstr(cause)));
}

TEST(Merge, GivesAWholeSweepInAnyOrder) {
  const auto run = merge_shards({shard_of_two(2, Verdict::kWrong), shard_of_two(1)});
  EXPECT_TRUE(is_whole_sweep(run));
  EXPECT_EQ(run.variants.size(), 2);
  EXPECT_EQ(run.compilers.size(), 1);
  EXPECT_EQ(exit_status(run), kExitFinding);
}

TEST(Merge, AMissingOrUnfinishedShardOutweighsAFinding) {
  const auto run = merge_shards({shard_of_two(1, Verdict::kWrong)});
  EXPECT_EQ(exit_status(run), kExitUntold);
  EXPECT_THAT(run.gaps, testing::Contains("shard 2/2 is missing"));
  auto unfinished = shard_of_two(2);
  unfinished.results.variants.clear();
  EXPECT_EQ(exit_status(merge_shards({shard_of_two(1, Verdict::kWrong), unfinished})), kExitUntold);
}

TEST(Merge, RefusesARepeatedShard) { expect_merge_refused(shard_of_two(1), "shard 1/2 is repeated"); }

TEST(Merge, RefusesAForeignShard) {
  std::vector strangers(4, shard_of_two(2));
  strangers[0].results.shard.sweep = "xyz";
  strangers[1].results.shard.count = 3;
  strangers[2].results.settings.compile_only = true;
  strangers[3].results.compilers[0].identity = "gcc 13";
  for (const auto& stranger : strangers) {
    expect_merge_refused(stranger, "part2 is foreign");
  }
}

TEST(Merge, TakesOneCompilerAtTwoPaths) {
  auto moved = shard_of_two(2);
  moved.results.settings.compilers["host"] = moved.results.compilers[0].path = "/elsewhere/c++";
  EXPECT_EQ(exit_status(merge_shards({shard_of_two(1), moved})), kExitFine);
}

TEST(Merge, CopiesArtifactsButNothingFromOutsideAShard) {
  const TemporaryFolder folder;
  for (const auto& [index, artifacts] : {std::pair(1, "variants/one"), std::pair(2, "../private")}) {
    auto shard = shard_of_two(index, Verdict::kWrong);
    shard.results.variants[0].artifacts = artifacts;
    write_results(shard.results, folder.path() / shard.name);
    write_file(folder.path() / shard.name / artifacts / "log.txt", "log");
  }
  const auto run = merge_folders({folder.path() / "part1", folder.path() / "part2"}, folder.path() / "all/out");
  EXPECT_EQ(read_file(folder.path() / "all/out/variants/one/log.txt"), "log");
  EXPECT_EQ(run.variants[1].artifacts, "");
  EXPECT_FALSE(fs::exists(folder.path() / "all/private"));
}

}  // namespace
}  // namespace kassay
