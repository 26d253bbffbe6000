#pragma once

#include <functional>
#include <map>
#include <string>

#include "harness/slurm/scheduler.h"

namespace kassay {

struct ArrayPolicy {
  int tasks = 1;
  int retries = 2;                  // For each task.
  double wait_seconds = 24 * 3600;  // Time in the queue included.
};

// Submits tasks 1 to N and waits for them. A task that leaves the queue and is not `finished` is submitted again.
// Returns the tasks that never finished, each with the reason.
std::map<int, std::string> run_array(Scheduler& scheduler, const ArrayJob& job, const ArrayPolicy& policy,
                                     const std::function<bool(int task)>& finished,
                                     const std::function<void(const std::string& line)>& say);

}  // namespace kassay
