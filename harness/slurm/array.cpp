#include "harness/slurm/array.h"

#include <fmt/format.h>

#include <algorithm>

#include "harness/support/text.h"

namespace kassay {
namespace {

// Short jobs end promptly, and long ones do not burden the controller.
constexpr double kShortestPollSeconds = 0.5;
constexpr double kLongestPollSeconds = 20;
// A shared file system may show a task's results a moment after the task has left the queue.
constexpr int kPollsBeforeLost = 2;

class ArrayRun {
 public:
  ArrayRun(Scheduler& scheduler, const ArrayJob& job, const ArrayPolicy& policy,
           const std::function<void(const std::string&)>& say)
      : scheduler_(scheduler), job_(job), policy_(policy), say_(say) {
    std::set<int> all;
    for (int task = 1; task <= policy.tasks; ++task) {
      all.insert(task);
      open_[task] = {};
    }
    scheduler.submit(job, all);
  }

  [[nodiscard]] bool is_over() const { return open_.empty(); }

  void poll(const std::function<bool(int)>& finished) {
    const auto active = scheduler_.active_tasks();
    if (!active) {
      say_("Slurm's controller did not answer; still waiting");
      return;
    }
    std::erase_if(open_, [&](const auto& task) { return !active->contains(task.first) && finished(task.first); });
    std::set<int> again;
    for (auto& [task, state] : open_) {
      state.polls_absent = active->contains(task) ? 0 : state.polls_absent + 1;
      if (state.polls_absent >= kPollsBeforeLost && state.attempts > policy_.retries) {
        failed_[task] = "it was lost in " + counted(state.attempts, "attempt");
      } else if (state.polls_absent >= kPollsBeforeLost) {
        say_(fmt::format("task {} was lost; retrying it", task));
        state = {.attempts = state.attempts + 1};
        again.insert(task);
      }
    }
    std::erase_if(open_, [&](const auto& task) { return failed_.contains(task.first); });
    resubmit(again);
  }

  std::map<int, std::string> give_up() {
    for (const auto& [task, state] : open_) {
      failed_[task] = fmt::format("it had not finished after {} s", policy_.wait_seconds);
    }
    return failed_;
  }

 private:
  struct TaskState {
    int attempts = 1;
    int polls_absent = 0;
  };

  // A refusal costs an attempt, and leaves the other tasks running.
  void resubmit(const std::set<int>& tasks) {
    try {
      if (!tasks.empty()) {
        scheduler_.submit(job_, tasks);
      }
    } catch (const std::exception& error) {
      say_(error.what());
    }
  }

  Scheduler& scheduler_;
  const ArrayJob& job_;
  const ArrayPolicy& policy_;
  const std::function<void(const std::string&)>& say_;
  std::map<int, TaskState> open_;
  std::map<int, std::string> failed_;
};

}  // namespace

std::map<int, std::string> run_array(Scheduler& scheduler, const ArrayJob& job, const ArrayPolicy& policy,
                                     const std::function<bool(int task)>& finished,
                                     const std::function<void(const std::string& line)>& say) {
  ArrayRun run(scheduler, job, policy, say);
  for (double waited = 0; !run.is_over() && waited < policy.wait_seconds;) {
    const double pause = std::clamp(waited / 20, kShortestPollSeconds, kLongestPollSeconds);
    scheduler.sleep(pause);
    waited += pause;
    run.poll(finished);
  }
  return run.give_up();
}

}  // namespace kassay
