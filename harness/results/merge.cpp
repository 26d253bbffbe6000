#include "harness/results/merge.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "harness/results/not_tried.h"
#include "harness/results/results_json.h"
#include "harness/support/error.h"
#include "harness/support/text.h"

namespace kassay {
namespace {

// Paths differ between machines, so two shards disagree only where they show two compilers in one role.
bool compilers_disagree(const RunResults& one, const RunResults& other) {
  for (const auto& mine : one.compilers) {
    const auto same = [&](const CompilerInfo& theirs) { return theirs.identity == mine.identity; };
    const auto rival = [&](const CompilerInfo& theirs) {
      return theirs.toolchain == mine.toolchain && theirs.label == mine.label &&
             (theirs.path == mine.path || one.settings.compilers != other.settings.compilers);
    };
    if (std::ranges::none_of(other.compilers, same) && std::ranges::any_of(other.compilers, rival)) {
      return true;
    }
  }
  return false;
}

// Each shard knows only the files that its own variants read.
std::optional<std::string> source_in_conflict(const RunResults& one, const RunResults& other) {
  for (const auto& mine : one.suites) {
    const auto theirs = std::ranges::find(other.suites, mine.name, &SuiteInfo::name);
    if (theirs == other.suites.end()) {
      continue;
    }
    for (const auto& file :
         {mine.sources.conflict_with(theirs->sources), theirs->sources.conflict_with(mine.sources)}) {
      if (file) {
        return file;
      }
    }
  }
  return std::nullopt;
}

// Empty if they are parts of one sweep.
std::string difference_between(const RunResults& one, const RunResults& other) {
  const auto checks = [](const RunSettings& settings) {
    return std::tie(settings.compile_only, settings.inputs, settings.launches, settings.must_see, settings.arch,
                    settings.target);
  };
  if (one.shard.count != other.shard.count) {
    return "the number of shards";
  }
  if (one.settings.seed != other.settings.seed) {
    return "the seed";
  }
  if (one.version != other.version) {
    return fmt::format("the release of kassay ({} and {})", one.version, other.version);
  }
  if (one.shard.sweep != other.shard.sweep) {
    return "the suites, their sources or the variants selected";
  }
  if (const auto file = source_in_conflict(one, other)) {
    return fmt::format("their sources ({})", *file);
  }
  if (checks(one.settings) != checks(other.settings)) {
    return "--compile-only, --inputs, --launches, --must-see, --arch or --target";
  }
  return compilers_disagree(one, other) ? "the compiler" : "";
}

void refuse_foreign_shards(const std::vector<NamedShard>& shards) {
  for (auto shard = shards.begin(); shard != shards.end(); ++shard) {
    for (auto earlier = shards.begin(); earlier != shard; ++earlier) {
      if (const auto difference = difference_between(shard->results, earlier->results); !difference.empty()) {
        throw UsageError(fmt::format("{} is foreign: it is not of the same sweep as {}. They differ in {}.",
                                     shard->name, earlier->name, difference));
      }
      if (shard->results.shard.index == earlier->results.shard.index) {
        throw UsageError(fmt::format("shard {}/{} is repeated: {} and {}", shard->results.shard.index,
                                     shard->results.shard.count, earlier->name, shard->name));
      }
    }
  }
}

template <typename T, typename Key>
void unite(std::vector<T>& whole, std::vector<T>& part, const Key& key) {
  for (auto& element : part) {
    if (std::ranges::find(whole, std::invoke(key, element), key) == whole.end()) {
      whole.push_back(std::move(element));
    }
  }
}

void absorb_shard(RunResults& whole, RunResults part) {
  whole.started = std::min(whole.started, part.started);
  whole.seconds = std::max(whole.seconds, part.seconds);
  whole.compiles += part.compiles;
  for (const auto& suite : part.suites) {
    if (const auto known = std::ranges::find(whole.suites, suite.name, &SuiteInfo::name); known != whole.suites.end()) {
      known->sources.add(suite.sources);
      add_coverage(known->coverage, suite.coverage);
    }
  }
  unite(whole.suites, part.suites, &SuiteInfo::name);
  unite(whole.compilers, part.compilers, &CompilerInfo::identity);
  unite(whole.devices, part.devices, &DeviceInfo::name);
  unite(whole.gaps, part.gaps, std::identity());
  unite(whole.notices, part.notices, std::identity());
  std::ranges::move(part.lost, std::back_inserter(whole.lost));
  std::ranges::move(part.variants, std::back_inserter(whole.variants));
}

std::vector<std::string> shortfalls_of(const std::vector<NamedShard>& shards) {
  const Shard& sweep = shards.front().results.shard;
  std::vector<std::string> shortfalls;
  std::set<int> present;
  std::set<std::string_view> ids;
  for (const auto& [name, results] : shards) {
    present.insert(results.shard.index);
    if (results.interrupted) {
      shortfalls.push_back(fmt::format("shard {}/{} was interrupted: {}", results.shard.index, sweep.count, name));
    }
    for (const auto& variant : results.variants) {
      if (!ids.insert(variant.id).second) {
        throw UsageError(fmt::format("{}: {} is repeated in more than one shard", name, variant.id));
      }
    }
  }
  for (int index = 1; index <= sweep.count; ++index) {
    if (!present.contains(index)) {
      shortfalls.push_back(fmt::format("shard {}/{} is missing", index, sweep.count));
    }
  }
  if (std::ssize(ids) < sweep.sweep_variants) {
    shortfalls.push_back(fmt::format("{} of {} are missing", sweep.sweep_variants - std::ssize(ids),
                                     counted(sweep.sweep_variants, "variant")));
  }
  return shortfalls;
}

// The names come from a file, and must not lead out of the run's folder.
bool stays_inside(const fs::path& path) {
  return path.is_relative() && std::ranges::none_of(path, [](const fs::path& part) { return part == ".."; });
}

void gather_artifacts(RunResults& whole, const std::map<std::string, fs::path>& artifact_roots, const fs::path& out) {
  for (auto& variant : whole.variants) {
    if (variant.artifacts.empty()) {
      continue;
    }
    const fs::path source = artifact_roots.at(variant.id) / variant.artifacts;
    const fs::path copy = out / variant.artifacts;
    if (!stays_inside(variant.artifacts) || !fs::is_directory(source)) {
      variant.artifacts.clear();
      variant.code.clear();
    } else if (!fs::exists(copy) || !fs::equivalent(source, copy)) {
      fs::create_directories(copy);
      fs::copy(source, copy,
               fs::copy_options::recursive | fs::copy_options::overwrite_existing | fs::copy_options::skip_symlinks);
    }
  }
}

}  // namespace

RunResults merge_shards(std::vector<NamedShard> shards) {
  refuse_foreign_shards(shards);
  std::ranges::sort(shards, {}, [](const NamedShard& shard) { return shard.results.shard.index; });
  auto shortfalls = shortfalls_of(shards);
  RunResults whole = std::move(shards.front().results);
  for (auto& shard : std::span(shards).subspan(1)) {
    absorb_shard(whole, std::move(shard.results));
  }
  std::ranges::stable_sort(whole.variants, {}, &VariantResult::suite);
  whole.shard.index = 1;
  whole.shard.count = 1;
  whole.interrupted = false;
  whole.incomplete = !shortfalls.empty();
  unite(whole.gaps, shortfalls, std::identity());
  return whole;
}

RunResults join_runs(std::vector<RunResults> runs) {
  if (runs.empty()) {
    return {.started = utc_now()};
  }
  RunResults whole = std::move(runs.front());
  double seconds = whole.seconds;
  for (auto& run : std::span(runs).subspan(1)) {
    seconds += run.seconds;
    absorb_shard(whole, std::move(run));
  }
  whole.seconds = seconds;
  std::ranges::stable_sort(whole.variants, {}, &VariantResult::suite);
  return whole;
}

RunResults merge_folders(const std::vector<fs::path>& folders, const fs::path& out) {
  std::vector<NamedShard> shards;
  std::vector<std::string> empty;
  std::map<std::string, fs::path> artifact_roots;  // Of the variants that have artifacts.
  for (const auto& folder : folders) {
    const bool is_file = fs::is_regular_file(folder);
    if (!is_file && !fs::exists(folder / "results.json")) {
      empty.push_back(folder.string() + " holds no results");
      continue;
    }
    shards.push_back({folder.string(), read_results(folder)});
    for (const auto& variant : shards.back().results.variants) {
      if (!variant.artifacts.empty()) {
        artifact_roots[variant.id] = is_file ? folder.parent_path() : folder;
      }
    }
  }
  if (shards.empty()) {
    throw UsageError(fmt::format("nothing to merge: {}", fmt::join(empty, "; ")));
  }
  RunResults whole = merge_shards(std::move(shards));
  unite(whole.incomplete ? whole.gaps : whole.notices, empty, std::identity());
  gather_artifacts(whole, artifact_roots, out);
  return whole;
}

}  // namespace kassay
