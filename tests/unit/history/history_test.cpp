#include "harness/history/history_file.h"

#include <gmock/gmock.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <thread>

#include "harness/history/review.h"
#include "harness/support/error.h"
#include "tests/unit/history/runs.h"

namespace kassay {
namespace {

class HistoryTest : public testing::Test {
 protected:
  [[nodiscard]] RunResults reviewed(RunResults run) const {
    review(run, {.history = file});
    return run;
  }
  void record(const RunResults& run) const { EXPECT_THAT(reviewed(run).gaps, testing::IsEmpty()); }
  void expect_refusal(const std::string& cause) const {
    const std::string before = read_file(file);
    EXPECT_THAT([&] { HistoryFile{file}; }, testing::ThrowsMessage<UsageError>(testing::HasSubstr(cause)));
    EXPECT_EQ(read_file(file), before);
  }

  TemporaryFolder folder;
  fs::path file = folder.path() / "history.sqlite";
};

TEST_F(HistoryTest, KeepsErrorsTimesAndAwkwardText) {
  auto run = gemm_run(1, {Verdict::kWrong});
  run.variants[0].signature = "'); DROP TABLE runs; --\xff";
  run.variants[0].error_ratio = 2.5;
  run.variants[0].kernel_seconds = 0.125;
  record(run);
  const auto variant = reviewed(run).variants[0];
  EXPECT_EQ(variant.change, "same");
  ASSERT_EQ(variant.past.size(), 1);
  EXPECT_EQ(variant.past[0].error_ratio, 2.5);
  EXPECT_EQ(variant.past[0].kernel_seconds, 0.125);
}

TEST_F(HistoryTest, KnowsSinceWhenBeyondTheRecentRuns) {
  record(gemm_run(1, {Verdict::kPass}));
  for (int day = 2; day < kRecentRuns + 4; ++day) {
    record(gemm_run(day, {Verdict::kWrong}));
  }
  const auto run = reviewed(gemm_run(30, {Verdict::kWrong}));
  EXPECT_EQ(run.earlier.size(), kRecentRuns);
  EXPECT_EQ(run.variants[0].since, "2026-01-02T02:00:00Z");
  EXPECT_EQ(run.variants[0].fine_revision, "r1");
}

TEST_F(HistoryTest, KeepsSeriesAndGpusApart) {
  const auto on = [](const std::string& series, const std::string& device) {
    auto run = gemm_run(1, {Verdict::kWrong});
    run.series = series;
    run.variants[0].device = device;
    return run;
  };
  record(on("trunk", "H100"));
  EXPECT_EQ(reviewed(on("release", "H100")).variants[0].change, "new");
  EXPECT_EQ(reviewed(on("trunk", "A100")).variants[0].change, "new");
  EXPECT_EQ(reviewed(on("trunk", "H100")).variants[0].change, "same");
  EXPECT_EQ(reviewed(on("trunk", "")).lost.size(), 1);
}

TEST_F(HistoryTest, ExpectsTheVariantsOfTheLastRunWithTheSameSelection) {
  const auto lost_with = [&](const std::string& selection, std::size_t variants) {
    auto run = gemm_run(1, std::vector(variants, Verdict::kPass));
    run.selection = selection;
    return reviewed(run).lost.size();
  };
  EXPECT_EQ(lost_with("", 9), 0);
  for (int rerun = 0; rerun <= kRecentRuns; ++rerun) {
    EXPECT_EQ(lost_with("--only 'n < 3'", 3), 0);
  }
  EXPECT_EQ(lost_with("--only 'n < 3'", 2), 1);
  EXPECT_EQ(lost_with("", 5), 4);
}

TEST_F(HistoryTest, RecordsNoPartOfANight) {
  std::vector parts(3, gemm_run(1, {Verdict::kPass}));
  parts[0].shard.count = 2;
  parts[1].interrupted = true;
  parts[2].incomplete = true;
  for (const auto& part : parts) {
    record(part);
  }
  EXPECT_EQ(Database(file).ask("SELECT count(*) FROM runs"), "0");
}

TEST_F(HistoryTest, TakesWritersAtOnce) {
  {
    std::vector<std::jthread> writers;
    for (int day = 1; day <= 6; ++day) {
      writers.emplace_back([this, day] { record(gemm_run(day, std::vector(50, Verdict::kPass))); });
    }
  }
  EXPECT_EQ(Database(file).ask("SELECT count(*) FROM results"), "300");
}

TEST_F(HistoryTest, SurvivesAWriterKilledHalfWay) {
  record(gemm_run(1, std::vector(500, Verdict::kWrong)));
  const std::string before = read_file(file);
  const pid_t writer = fork();
  if (writer == 0) {
    // A tiny cache makes the unfinished transaction spill into the file.
    const Database database(file);
    database.execute("PRAGMA cache_size = 1; BEGIN; UPDATE results SET signature = hex(zeroblob(200))");
    std::raise(SIGKILL);
  }
  waitpid(writer, nullptr, 0);
  ASSERT_NE(read_file(file), before);
  EXPECT_EQ(reviewed(gemm_run(2, std::vector(500, Verdict::kWrong))).variants[0].change, "same");
}

TEST_F(HistoryTest, RefusesAFileCutAnywhere) {
  record(gemm_run(1, std::vector(100, Verdict::kPass)));
  const std::string whole = read_file(file);
  for (std::size_t length = 1; length < whole.size(); length += length == 1 ? 511 : 512) {
    write_file(file, whole.substr(0, length));
    expect_refusal("left as it is");
  }
}

TEST_F(HistoryTest, RefusesADamagedPage) {
  record(gemm_run(1, std::vector(500, Verdict::kPass)));
  std::string bytes = read_file(file);
  write_file(file, bytes.replace(bytes.size() - 4096, 4096, 4096, 'x'));
  expect_refusal("damaged");
}

TEST_F(HistoryTest, RefusesANewerSchemaAndAnotherProgramsFile) {
  Database(file).execute("CREATE TABLE recipes (name)");
  expect_refusal("not a kassay history");
  Database(file).execute("PRAGMA user_version = 99");
  expect_refusal("use a newer release");
}

TEST_F(HistoryTest, AFailureAfterTheSweepIsAGap) {
  write_file(file, "notes");
  EXPECT_EQ(exit_status(reviewed(gemm_run(1, {Verdict::kPass}))), kExitUntold);
}

}  // namespace
}  // namespace kassay
