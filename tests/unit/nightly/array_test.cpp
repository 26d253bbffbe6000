#include "harness/slurm/array.h"

#include <gmock/gmock.h>

namespace kassay {
namespace {

// Each task runs for a second, and is lost as many times as `losses` says.
class FakeScheduler : public Scheduler {
 public:
  void submit(const ArrayJob& /*job*/, const std::set<int>& tasks) override {
    submissions.push_back(tasks);
    for (const int task : tasks) {
      ends_[task] = now + (task == endless ? 1e9 : 1);
    }
  }
  std::optional<std::set<int>> active_tasks() override {
    std::set<int> active;
    for (const auto& [task, end] : ends_) {
      if (now < end) {
        active.insert(task);
      }
    }
    return now < silent_until ? std::nullopt : std::optional(active);
  }
  void sleep(double seconds) override { now += seconds; }

  std::map<int, std::string> run(const ArrayPolicy& policy) {
    const auto finished = [&](int task) {
      const auto has_task = [&](const std::set<int>& tasks) { return tasks.contains(task); };
      return std::ranges::count_if(submissions, has_task) > losses[task];
    };
    return run_array(*this, {}, policy, finished, [](const std::string& /*line*/) {});
  }

  std::map<int, int> losses;
  int endless = 0;
  double silent_until = 0;
  double now = 0;
  std::vector<std::set<int>> submissions;

 private:
  std::map<int, double> ends_;
};

TEST(SlurmArray, RetriesOnlyWhatWasLost) {
  FakeScheduler scheduler;
  scheduler.losses[2] = 2;
  EXPECT_TRUE(scheduler.run({.tasks = 3, .retries = 2}).empty());
  EXPECT_EQ(scheduler.submissions, (std::vector<std::set<int>>{{1, 2, 3}, {2}, {2}}));
}

TEST(SlurmArray, GivesUpAfterItsRetries) {
  FakeScheduler scheduler;
  scheduler.losses[1] = 9;
  EXPECT_THAT(scheduler.run({.tasks = 2, .retries = 1}),
              testing::ElementsAre(std::pair(1, "it was lost in 2 attempts")));
}

TEST(SlurmArray, ASilentControllerLosesNoTask) {
  FakeScheduler scheduler;
  scheduler.silent_until = 600;
  EXPECT_TRUE(scheduler.run({.tasks = 2}).empty());
  EXPECT_EQ(scheduler.submissions.size(), 1);
}

TEST(SlurmArray, StopsWaitingAtItsLimit) {
  FakeScheduler scheduler;
  scheduler.endless = 2;
  EXPECT_THAT(scheduler.run({.tasks = 2, .wait_seconds = 3600}), testing::ElementsAre(testing::Key(2)));
  EXPECT_NEAR(scheduler.now, 3600, 20);
}

}  // namespace
}  // namespace kassay
