#pragma once

#include <cstdio>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "harness/support/files.h"

namespace kassay {

struct ArrayJob {
  fs::path script;                   // Task N's output is appended to N.log beside it.
  std::vector<std::string> options;  // For sbatch.
};

class Scheduler {
 public:
  virtual ~Scheduler() = default;
  virtual void submit(const ArrayJob& job, const std::set<int>& tasks) = 0;
  // The submitted tasks that are waiting or running. Nothing if the controller did not answer.
  virtual std::optional<std::set<int>> active_tasks() = 0;
  // Throws Interrupted on Ctrl-C.
  virtual void sleep(double seconds) = 0;
};

// Slurm, through sbatch, squeue and scancel. Its jobs are cancelled when it is destroyed or this process is killed.
class SlurmScheduler final : public Scheduler {
 public:
  // For jobs with these options. Throws UsageError if Slurm's commands are not installed.
  explicit SlurmScheduler(const std::vector<std::string>& sbatch_options);

  void submit(const ArrayJob& job, const std::set<int>& tasks) override;
  std::optional<std::set<int>> active_tasks() override;
  void sleep(double seconds) override;

 private:
  // squeue or scancel, with the options that select our jobs.
  [[nodiscard]] std::vector<std::string> about_own_jobs(std::vector<std::string> command) const;

  // Jobs go by a name of their own rather than by id, which an sbatch that is cut short never tells.
  std::string name_;
  std::string clusters_;  // Empty: the local one.
  std::unique_ptr<FILE, int (*)(FILE*)> canceller_;
};

}  // namespace kassay
