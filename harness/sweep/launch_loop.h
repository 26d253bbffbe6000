#pragma once

#include "harness/support/mapping.h"
#include "harness/sweep/check.h"
#include "harness/sweep/sweep.h"
#include "harness/workers/worker.h"

namespace kassay {

// Sends a request that has its `op` and `memory`, adding what says which kernel to launch.
using Launcher = std::function<Reply(Json request)>;

struct Judgement {
  std::string log;
  bool strayed = false;                      // So the worker's own memory may be damaged too.
  std::map<std::string, std::string> dumps;  // .npy files by name, if the options ask for them.
};

// Launches a variant on every kind of input, several times each, and sets the result's verdict and evidence.
Judgement judge(const Invocation& invocation, TestData& data, const Launcher& launch, SharedMemory& stage,
                const SweepOptions& options, VariantResult& result);

// The seconds that one launch takes, or nothing if its worker cannot time it.
std::optional<double> time_kernel(const TestData& data, const Launcher& launch, SharedMemory& stage);

// Puts a test case's image in the first slot, and returns the request's `memory`.
Json stage_case(const TestCase& test_case, int launches, SharedMemory& stage);

}  // namespace kassay
