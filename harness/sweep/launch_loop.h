#pragma once

#include "harness/sweep/condition_chooser.h"

namespace kassay {

// What came of a variant's launches.
struct Launches {
  LaunchRecord record;
  std::vector<std::string> notes;
  std::string log;
  std::string output_hash;  // Empty if a launch broke off.
  double error_ratio = 0;
  std::optional<double> kernel_seconds;
  std::int64_t timed_launches = 0;
  std::map<std::string, std::string> dumps;  // .npy files by name, if the options ask for them.

  // If so, the worker's own memory may be damaged too.
  [[nodiscard]] bool strayed() const;
  void add_note(const std::string& note);
};

// Launches a variant on every kind of input, several times each, and checks each launch. If the options say so and
// all is right, it then times the variant.
Launches launch_and_check(const Invocation& invocation, TestData& data, const Launcher& launch, SharedMemory& stage,
                          const SweepOptions& options, LaunchSite site = {});

}  // namespace kassay
