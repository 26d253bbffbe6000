#pragma once

#include "harness/hunt/program_runner.h"

namespace kassay {

struct DrawnPrograms {
  std::vector<NamedProgram> programs;
  std::vector<std::int64_t> numbers;
  std::int64_t next_number = 0;
};

// The next `count` programs of the hunt's mode and shard, from `first_number` on. Fewer only if the options list them.
DrawnPrograms draw_programs(const HuntOptions& options, const Steering& steering, std::int64_t first_number,
                            std::int64_t count);

// How many programs this shard is to try at most.
std::int64_t program_quota(const HuntOptions& options);

// Writes them under `folder` as suites, and runs nothing. Gives their count.
std::int64_t write_programs(const HuntOptions& options, const fs::path& folder);

}  // namespace kassay
