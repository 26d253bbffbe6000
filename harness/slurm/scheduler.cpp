#include "harness/slurm/scheduler.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <random>
#include <thread>

#include "harness/support/error.h"
#include "harness/support/interrupt.h"
#include "harness/support/janitor.h"
#include "harness/support/locations.h"
#include "harness/support/process.h"
#include "harness/support/text.h"

namespace kassay {
namespace {

constexpr double kSlurmCommandSeconds = 300;

// A user's default filters would hide jobs from us, and a janitor's mark would have tasks killed behind Slurm's back.
std::vector<std::string> in_plain_environment(const std::vector<std::string>& command) {
  std::vector<std::string> words{"env", "-u", Janitor::instance().mark()};
  for (const auto& [name, value] : inherited_environment()) {
    if (name.starts_with("KASSAY_OWNER_") || name.starts_with("SQUEUE_") || name.starts_with("SCANCEL_")) {
      words.insert(words.end(), {"-u", name});
    }
  }
  words.insert(words.end(), command.begin(), command.end());
  return words;
}

// "1-4,7", since sbatch limits the length of the list.
std::string task_ranges(const std::set<int>& tasks) {
  std::string text;
  for (const int task : tasks) {
    if (!tasks.contains(task - 1)) {
      text += fmt::format("{}{}", text.empty() ? "" : ",", task);
    } else if (!tasks.contains(task + 1)) {
      text += fmt::format("-{}", task);
    }
  }
  return text;
}

// As sbatch reads it: the last option wins, and any option wins over the variable.
std::string clusters_chosen(const std::vector<std::string>& options) {
  static const RE2 kWithValue(R"((?:--clusters?=|-M)(.+))");
  static const RE2 kBeforeValue("--clusters?|-M");
  std::string clusters = environment_value("SBATCH_CLUSTERS").value_or("");
  for (std::size_t i = 0; i < options.size(); ++i) {
    if (RE2::FullMatch(options[i], kBeforeValue) && i + 1 < options.size()) {
      clusters = options[++i];
    } else {
      RE2::FullMatch(options[i], kWithValue, &clusters);
    }
  }
  return std::string(trimmed(clusters));
}

}  // namespace

SlurmScheduler::SlurmScheduler(const std::vector<std::string>& sbatch_options)
    : clusters_(clusters_chosen(sbatch_options)), canceller_(nullptr, pclose) {
  for (const char* program : {"sbatch", "squeue", "scancel"}) {
    if (!find_program(program)) {
      throw UsageError(fmt::format("Slurm's {} was not found on PATH", program));
    }
  }
  std::random_device random;
  name_ = fmt::format("kassay-{:08x}{:08x}", random(), random());
  // Not a Process: this one must act after Ctrl-C or kill -9, when the pipe that it is reading closes.
  const std::string script =
      "trap '' INT TERM HUP; read -r line; exec " + shell_join(about_own_jobs({"scancel", "--quiet"}));
  canceller_.reset(popen(script.c_str(), "we"));
  if (!canceller_) {
    throw_errno("cannot start a shell");
  }
}

std::vector<std::string> SlurmScheduler::about_own_jobs(std::vector<std::string> command) const {
  command.push_back("--name=" + name_);
  if (!clusters_.empty()) {
    command.push_back("--clusters=" + clusters_);
  }
  return in_plain_environment(command);
}

void SlurmScheduler::submit(const ArrayJob& job, const std::set<int>& tasks) {
  std::vector<std::string> words{"sbatch"};
  words.insert(words.end(), job.options.begin(), job.options.end());
  const std::string logs = replace_all(job.script.parent_path(), "%", "%%");
  words.insert(words.end(), {"--job-name=" + name_, "--array=" + task_ranges(tasks), "--no-requeue",
                             "--open-mode=append", "--output=" + logs + "/%a.log", job.script});
  const auto result = run_command({.words = in_plain_environment(words)}, kSlurmCommandSeconds);
  if (!result.ending.succeeded()) {
    throw std::runtime_error(fmt::format("sbatch failed ({}): {}", result.ending.describe(), trimmed(result.output)));
  }
}

std::optional<std::set<int>> SlurmScheduler::active_tasks() {
  const auto words = about_own_jobs({"squeue", "--all", "--noheader", "--array", "--format=task %K"});
  const auto result = run_command({.words = words}, kSlurmCommandSeconds);
  if (!result.ending.succeeded()) {
    return std::nullopt;
  }
  static const RE2 kTaskLine(R"(task (\d+)\s*)");
  std::set<int> tasks;
  for (const auto& line : split(result.output, '\n')) {
    if (int task = 0; RE2::FullMatch(line, kTaskLine, &task)) {
      tasks.insert(task);
    }
  }
  return tasks;
}

void SlurmScheduler::sleep(double seconds) {
  for (const auto deadline = deadline_after(seconds); Clock::now() < deadline;) {
    throw_if_interrupted();
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
  }
}

}  // namespace kassay
