#include "harness/slurm/slurm_sweep.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>

#include "harness/results/findings.h"
#include "harness/results/merge.h"
#include "harness/results/out_folder.h"
#include "harness/results/results_json.h"
#include "harness/results/suite_address.h"
#include "harness/suite/reference.h"
#include "harness/support/error.h"
#include "harness/support/interrupt.h"
#include "harness/support/locations.h"
#include "harness/support/process.h"
#include "harness/support/removal.h"
#include "harness/support/text.h"

namespace kassay {
namespace {

constexpr std::size_t kTaskLogBytes = 600;

// One job array, whose task N writes its results into `folder`/N.
struct SlurmStage {
  fs::path folder;
  std::vector<std::string> command;
  std::vector<std::string> sbatch_options;

  [[nodiscard]] fs::path shard(int task) const { return folder / std::to_string(task); }
  [[nodiscard]] fs::path log(int task) const { return folder / fmt::format("{}.log", task); }
};

std::vector<std::string> option_arguments(const SweepOptions& options) {
  std::vector<std::string> words = settings_arguments(options.settings);
  const auto add_if = [&](bool wanted, const std::string& word) {
    if (wanted) {
      words.push_back(word);
    }
  };
  add_if(!options.cache.empty(), "--cache=" + options.cache.string());
  add_if(options.cache_bytes != SweepOptions().cache_bytes, fmt::format("--cache-size={}", options.cache_bytes));
  add_if(!options.cache_salt.empty(), "--cache-salt=" + options.cache_salt);
  add_if(options.memory_bytes > 0, fmt::format("--memory={}", options.memory_bytes));
  add_if(options.time, "--time");
  add_if(options.dump != Keep::kNothing, options.dump == Keep::kFindings ? "--dump" : "--dump-all");
  return words;
}

std::vector<std::string> task_command(const std::vector<std::string>& command, const SweepOptions& options) {
  std::vector<std::string> words{own_program()};
  // A cluster may pass no variables on to its jobs.
  if (const auto python = environment_value("KASSAY_PYTHON")) {
    words.insert(words.begin(), {"/usr/bin/env", "KASSAY_PYTHON=" + *python});
  }
  words.insert(words.end(), command.begin(), command.end());
  std::ranges::copy(option_arguments(options), std::back_inserter(words));
  return words;
}

std::vector<std::string> run_words(const std::vector<Variant>& variants, const std::vector<std::string>& only) {
  std::vector<std::string> words{"run"};
  for (const Suite* last = nullptr; const auto& variant : variants) {
    if (std::exchange(last, variant.suite.get()) != variant.suite.get()) {
      words.push_back(suite_address(variant.suite->file, variant.suite->name));
    }
  }
  for (const auto& expression : only) {
    words.insert(words.end(), {"--only", expression});
  }
  return words;
}

std::string task_script(const SlurmStage& stage, int shards, int jobs) {
  // A retry resumes from the journal of the attempt that was lost.
  return fmt::format(R"(#!/bin/sh
exec {} \
  --jobs {} --resume --shard "$SLURM_ARRAY_TASK_ID/{}" --out {}/"$SLURM_ARRAY_TASK_ID"
)",
                     shell_join(stage.command), jobs > 0 ? std::to_string(jobs) : R"("${SLURM_CPUS_ON_NODE:-1}")",
                     shards, shell_quote(stage.folder.string()));
}

bool holds_finished_shard(const fs::path& folder) {
  try {
    return !read_results(folder).interrupted;
  } catch (const UsageError&) {
    return false;
  }
}

// Gives a line for each task that never finished.
std::vector<std::string> run_stage(const SlurmStage& stage, const ArrayPolicy& policy, int jobs,
                                   const std::function<void(const std::string&)>& say,
                                   const std::function<bool(const fs::path&)>& is_finished = holds_finished_shard) {
  const ArrayJob job{stage.folder / "task.sh", stage.sbatch_options};
  write_file(job.script, task_script(stage, policy.tasks, jobs));
  SlurmScheduler scheduler(stage.sbatch_options);
  say(fmt::format("submitting {}; their logs are in {}", counted(policy.tasks, "task"), stage.folder.string()));
  const auto finished = [&](int task) { return is_finished(stage.shard(task)); };
  std::vector<std::string> failures;
  for (const auto& [task, reason] : run_array(scheduler, job, policy, finished, say)) {
    const auto log = read_file_if_present(stage.log(task)).value_or("");
    failures.push_back(fmt::format("Slurm task {} failed: {}{}{}", task, reason,
                                   log.empty() ? "" : ". Its log: ", abridged(trimmed(log), kTaskLogBytes)));
  }
  return failures;
}

// 0 unless task_script() wrote it.
int shards_in_script(const fs::path& script) {
  static const RE2 kShardOption(R"(--resume --shard "\$SLURM_ARRAY_TASK_ID/(\d{1,6}))", RE2::Latin1);
  int shards = 0;
  return RE2::PartialMatch(read_file_if_present(script).value_or(""), kShardOption, &shards) ? shards : 0;
}

std::optional<Marker> script_in(const fs::path& folder) {
  const fs::path script = folder / "task.sh";
  return shards_in_script(script) > 0 ? Marker::find(script, "#!/bin/sh\nexec ") : std::nullopt;
}

// `name`, or the first of `name`-2, `name`-3 and so on that the user has nothing in.
fs::path stage_folder(const fs::path& parent, const std::string& name) {
  fs::path folder = parent / name;
  for (int repeat = 2;; ++repeat) {
    const bool is_free = !fs::exists(fs::symlink_status(folder)) || (fs::is_directory(folder) && fs::is_empty(folder));
    if (is_free || script_in(folder)) {
      return folder;
    }
    folder = parent / fmt::format("{}-{}", name, repeat);
  }
}

// Results of an earlier sweep must not pass for this one's.
void clear_stage(const SlurmStage& stage, int shards, bool resume) {
  const auto script = script_in(stage.folder);
  if (!script) {
    return;
  }
  const int earlier_shards = shards_in_script(stage.folder / "task.sh");
  for (int task = 1; task <= std::max(shards, earlier_shards); ++task) {
    if (resume) {
      remove_results(stage.shard(task));
      continue;
    }
    remove_run(stage.shard(task));
    if (task <= earlier_shards) {
      remove_own(stage.shard(task), script);
      remove_own(stage.log(task), script);
    }
  }
}

RunResults merge_stage(const SlurmStage& stage, int shards, const SweepOptions& options) {
  std::vector<fs::path> folders;
  for (int task = 1; task <= shards; ++task) {
    if (fs::exists(stage.shard(task) / "results.json")) {
      folders.push_back(stage.shard(task));
    }
  }
  return folders.empty() ? RunResults{.settings = options.settings, .gaps = {"no shard finished"}, .incomplete = true}
                         : merge_folders(folders, options.out);
}

}  // namespace

RunResults sweep_on_slurm(const std::vector<Variant>& variants, const std::vector<std::string>& only,
                          const SweepOptions& options, const SlurmSettings& slurm,
                          const std::function<void(const std::string& line)>& say) {
  if (!options.settings.compile_only) {
    require_references(variants);
  }
  const std::string started = utc_now();
  const auto start = Clock::now();
  const bool compile_first = !slurm.compile_options.empty();
  SweepOptions launching = options;
  launching.settings.replay = options.settings.replay || compile_first;
  SweepOptions compiling = launching;
  compiling.settings.compile_only = true;
  check_out_folder(options.out);
  const fs::path folder = fs::absolute(options.out) / "slurm";
  const SlurmStage compiles{stage_folder(folder, "compile"), task_command(run_words(variants, only), compiling),
                            slurm.compile_options};
  const SlurmStage launches{stage_folder(folder, "run"), task_command(run_words(variants, only), launching),
                            slurm.options};
  for (const auto* stage : {&compiles, &launches}) {
    clear_stage(*stage, slurm.policy.tasks, options.resume);
  }
  std::vector<std::string> failures;
  try {
    if (compile_first) {
      // What is not in the cache gets compiled where it is launched, so a failure here costs time alone.
      std::ranges::for_each(run_stage(compiles, slurm.policy, options.jobs, say), say);
    }
    failures = run_stage(launches, slurm.policy, options.jobs, say);
  } catch (const Interrupted&) {
    say("cancelled the jobs");
  }
  RunResults run = merge_stage(launches, slurm.policy.tasks, options);
  run.started = started;
  run.seconds = seconds_since(start);
  run.interrupted = interrupted();
  run.gaps.insert(run.gaps.end(), failures.begin(), failures.end());
  return run;
}

ShardFolders run_shards_on_slurm(const std::vector<std::string>& command, const SweepOptions& options,
                                 const SlurmSettings& slurm, const std::function<bool(const fs::path&)>& is_finished,
                                 const std::function<void(const std::string& line)>& say) {
  check_out_folder(options.out);
  const SlurmStage stage{stage_folder(fs::absolute(options.out) / "slurm", command.front()),
                         task_command(command, options), slurm.options};
  clear_stage(stage, slurm.policy.tasks, options.resume);
  ShardFolders shards;
  try {
    shards.failures = run_stage(stage, slurm.policy, options.jobs, say, is_finished);
  } catch (const Interrupted&) {
    say("cancelled the jobs");
  }
  for (int task = 1; task <= slurm.policy.tasks; ++task) {
    shards.folders.push_back(stage.shard(task));
  }
  return shards;
}

}  // namespace kassay
