#pragma once

#include <set>

#include "harness/sweep/devices.h"
#include "harness/sweep/job.h"
#include "harness/sweep/launch_loop.h"

namespace kassay {

// The plan and args that one of kassay's own workers needs to launch a binary.
Json replay_setup(const Job& job, const StoredBinary& stored);

// Launches a binary on one of kassay's own workers: on `held`, for as long as the caller has one that lives.
Launches replay(const Job& job, const StoredBinary& stored, Devices& devices, WorkerPool::Lease& held, TestData& data,
                SharedMemory& stage, const SweepOptions& options);

struct RuntimeLaunches {
  Launches launches;
  Dependencies depends;             // The compile's, and whatever the launches imported.
  std::set<std::string> late_code;  // The names of files that were generated only now.
};

// Launches a kernel on the worker that compiled it. A crash empties `worker`, and `compile_again` gives the next.
RuntimeLaunches launch_in_runtime(const Job& job, const StoredBinary& stored, WorkerPool::Lease& worker,
                                  const std::function<WorkerPool::Lease()>& compile_again, TestData& data,
                                  SharedMemory& stage, const SweepOptions& options);

}  // namespace kassay
