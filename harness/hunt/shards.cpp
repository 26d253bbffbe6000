#include "harness/hunt/shards.h"

#include <fmt/format.h>

#include <algorithm>

#include "harness/hunt/causes.h"
#include "harness/hunt/hunt.h"
#include "harness/support/error.h"
#include "harness/support/interrupt.h"

namespace kassay {
namespace {

template <typename Key>
void add_counts(std::map<Key, std::int64_t>& total, const std::map<Key, std::int64_t>& part) {
  for (const auto& [key, count] : part) {
    total[key] += count;
  }
}

void add_hunt(HuntResults& total, const HuntResults& part, const fs::path& folder, const fs::path& out) {
  total.seconds = std::max(total.seconds, part.seconds);
  total.programs += part.programs;
  total.functions += part.functions;
  total.coverage.measured += part.coverage.measured;
  add_counts(total.counts, part.counts);
  add_counts(total.refusals, part.refusals);
  add_counts(total.coverage.constructs, part.coverage.constructs);
  add_counts(total.coverage.passes, part.coverage.passes);
  total.gaps.insert(total.gaps.end(), part.gaps.begin(), part.gaps.end());
  if (part.interrupted) {
    total.incomplete = true;
    total.gaps.push_back(fmt::format("{} did not finish", folder.string()));
  }
  for (HuntCause cause : part.causes) {
    if (HuntCause* known = find_cause(total.causes, cause)) {
      add_programs(*known, cause.programs, cause.numbers);
      continue;
    }
    // The user may have deleted it.
    if (fs::exists(folder / cause.suite)) {
      move_cause(cause, folder, out);
    }
    total.causes.push_back(std::move(cause));
  }
}

std::vector<std::string> hunt_words(const HuntOptions& options) {
  std::vector<std::string> words{"hunt", "--toolchain=" + options.toolchain, "--mode=" + options.mode,
                                 fmt::format("--budget={}", options.cause_seconds)};
  const auto add_if = [&](bool wanted, const std::string& word) {
    if (wanted) {
      words.push_back(word);
    }
  };
  add_if(options.programs > 0, fmt::format("--programs={}", options.programs));
  add_if(options.seconds > 0, fmt::format("--seconds={}", options.seconds));
  add_if(!options.steers, "--no-steering");
  add_if(options.offline, "--offline");
  add_if(!options.baseline.empty(), "--baseline=" + (fs::current_path() / options.baseline).string());
  return words;
}

}  // namespace

HuntResults merge_hunts(const std::vector<fs::path>& folders, const fs::path& out) {
  std::vector<HuntResults> parts;
  std::set<std::pair<std::uint64_t, int>> shards;  // By seed.
  for (const fs::path& folder : folders) {
    const HuntResults& part = parts.emplace_back(read_hunt(folder));
    const HuntResults& first = parts.front();
    if (part.toolchain != first.toolchain || part.shard.count != first.shard.count ||
        part.settings.compile_only != first.settings.compile_only) {
      throw UsageError(fmt::format("{} and {} differ in their toolchain, their number of shards or --compile-only",
                                   folders.front().string(), folder.string()));
    }
    if (!shards.emplace(part.settings.seed, part.shard.index).second) {
      throw UsageError(fmt::format("{} has the same seed and shard as another", folder.string()));
    }
  }
  const HuntResults& first = parts.front();
  HuntResults total{.toolchain = first.toolchain,
                    .mode = "merged",
                    .settings = first.settings,
                    .compilers = first.compilers,
                    .devices = first.devices,
                    .fixed = first.fixed};
  for (int index = 1; index <= first.shard.count; ++index) {
    if (!shards.contains({first.settings.seed, index})) {
      total.incomplete = true;
      total.gaps.push_back(fmt::format("shard {} of {} is missing", index, first.shard.count));
    }
  }
  for (std::size_t i = 0; i < parts.size(); ++i) {
    add_hunt(total, parts[i], folders[i], out);
  }
  return total;
}

HuntResults hunt_on_slurm(const HuntOptions& options, const SlurmSettings& slurm) {
  const auto is_finished = [](const fs::path& folder) { return holds_hunt(folder) && !read_hunt(folder).interrupted; };
  ShardFolders shards = run_shards_on_slurm(hunt_words(options), options.sweep, slurm, is_finished, options.say);
  std::erase_if(shards.folders, std::not_fn(holds_hunt));
  HuntResults hunt = shards.folders.empty() ? HuntResults{.toolchain = options.toolchain, .gaps = {"no shard finished"}}
                                            : merge_hunts(shards.folders, options.sweep.out);
  hunt.gaps.insert(hunt.gaps.end(), shards.failures.begin(), shards.failures.end());
  hunt.interrupted = interrupted();
  apply_known_issues(hunt, options.known, options.series);
  write_hunt(hunt, options.sweep.out);
  return hunt;
}

}  // namespace kassay
