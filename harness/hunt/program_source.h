#pragma once

#include "harness/hunt/program_runner.h"

namespace kassay {

struct DrawnProgram {
  std::int64_t number = 0;
  NamedProgram named;
  std::vector<Constructs> avoided;  // What steering took out of it.
  bool is_watched = false;          // It is also compiled to see which passes change it.
};

// The next `count` programs of the hunt's mode and shard, from `first_number` on. Fewer only if the options list them.
std::vector<DrawnProgram> draw_programs(const HuntOptions& options, const Steering& steering, std::int64_t first_number,
                                        std::int64_t count);

// How many programs this shard is to try at most.
std::int64_t program_quota(const HuntOptions& options);

// Writes them under `folder` as suites, and runs nothing. Gives their count.
std::int64_t write_programs(const HuntOptions& options, const fs::path& folder);

}  // namespace kassay
