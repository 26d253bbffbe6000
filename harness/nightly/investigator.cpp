#include "harness/nightly/investigator.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "harness/bisect/bisect.h"
#include "harness/history/history_file.h"
#include "harness/nightly/bisection_summary.h"
#include "harness/nightly/open_findings.h"
#include "harness/results/blame_line.h"
#include "harness/results/findings.h"
#include "harness/results/results_json.h"
#include "harness/support/interrupt.h"

namespace kassay {
namespace {

struct InvestigationTask {
  const NightlySweep* nightly;
  RunResults* run;
  OpenFinding finding;
  Investigation found;
  bool settled = true;
  bool bisection_shows_it = false;

  [[nodiscard]] fs::path folder() const { return nightly->options.out / "findings" / finding.key.substr(0, 8); }
};

// From the results, since the sweep may have expanded a variant into one for each autotuner config.
std::vector<Variant> variants_to_bisect(const InvestigationTask& task) {
  const auto suite_name = [](const Variant& variant) -> const std::string& { return variant.suite->name; };
  const auto suite = std::ranges::find(task.nightly->variants, task.finding.suite, suite_name)->suite;
  std::vector<Variant> variants;
  for (const auto& result : task.run->variants) {
    if (std::ranges::count(task.finding.variants, result.id) > 0 ||
        std::ranges::count(task.finding.passes, result.id) > 0) {
      variants.push_back(variant_at(suite, result.params).value());
    }
  }
  return variants;
}

// Clears the links to an earlier night's folders that are gone, and says whether there were any.
bool drop_dead_links(Investigation& found) {
  bool dropped = false;
  for (std::string* folder : {&found.bisection, &found.repro}) {
    if (std::error_code unreadable; !folder->empty() && !fs::is_directory(*folder, unreadable)) {
      folder->clear();
      dropped = true;
    }
  }
  return dropped;
}

class Investigator {
 public:
  Investigator(Session& session, const NightlyConfig& config, const NightHooks& hooks)
      : session_(session), history_(config.history), left_(config.limits), hooks_(hooks) {}

  void investigate(InvestigationTask& task) {
    if (const auto remembered = history_.recall(task.finding.key)) {
      auto found = Json::parse(*remembered).get<Investigation>();
      // What is gone is written again, if the budget allows.
      if (!drop_dead_links(found) || left_.signatures == 0) {
        task.found = std::move(found);
        return;
      }
    }
    if (left_.signatures == 0) {
      task.found.conclusions.emplace_back("not looked into yet: the night's budget of signatures is spent");
      return;
    }
    --left_.signatures;
    hooks_.say(fmt::format("{}: {}: {}", task.run->series, task.finding.suite, task.finding.signature));
    spend_budget(left_.bisect_seconds, "bisection", task, [&] { find_commit(task); });
    spend_budget(left_.repro_seconds, "repro", task, [&] { write_repro(task); });
    if (task.settled) {
      history_.remember(task.finding.key, dump_json(task.found));
    }
  }

 private:
  template <typename Step>
  static void spend_budget(double& seconds_left, std::string_view name, InvestigationTask& task, const Step& step) {
    const auto start = Clock::now();
    try {
      step();
    } catch (const std::exception& error) {
      task.found.conclusions.push_back(fmt::format("the {} failed: {}", name, error.what()));
      task.settled = false;
    }
    throw_if_interrupted();
    seconds_left = std::max(0.0, seconds_left - seconds_since(start));
  }

  [[nodiscard]] BisectResults search(const InvestigationTask& task, Clock::time_point deadline) const {
    const std::vector<Variant> variants = variants_to_bisect(task);
    std::vector<std::string> alternatives;
    alternatives.reserve(variants.size());
    for (const auto& variant : variants) {
      alternatives.push_back("(" + selector_for(variant.params) + ")");
    }
    const std::string selector = fmt::format("{}", fmt::join(alternatives, " or "));
    SweepOptions options = task.nightly->options;
    options.out = task.folder() / "bisect";
    options.time = false;
    return bisect(session_, variants,
                  {.recipe = task.nightly->compiler.recipe,
                   .old_end = task.finding.fine_revision,
                   .new_end = task.run->revision,
                   .deadline = deadline,
                   .only = {selector},
                   .on_progress = hooks_.say},
                  options);
  }

  void find_commit(InvestigationTask& task) const {
    auto& conclusions = task.found.conclusions;
    if (task.finding.fine_revision.empty()) {
      return;
    }
    if (task.finding.fine_revision == task.run->revision) {
      conclusions.emplace_back("no commit is to blame: it was fine at this very revision");
      return;
    }
    const std::string key = task.finding.key + " bisection";
    const auto remembered = history_.recall(key);
    if (!remembered && left_.bisect_seconds <= 0) {
      conclusions.emplace_back("not bisected yet: the night's time budget is spent");
      task.settled = false;
      return;
    }
    const auto deadline = deadline_after(left_.bisect_seconds);
    const BisectResults results = remembered ? Json::parse(*remembered).get<BisectResults>() : search(task, deadline);
    task.found.bisection = task.folder() / "bisect";
    hooks_.write_bisection(results, task.found.bisection);
    summarise_bisection(results, task.found);
    task.settled = remembered || results.gaps.empty() || Clock::now() < deadline;
    if (task.settled && !results.interrupted) {
      history_.remember(key, dump_json(results));
    }
    task.bisection_shows_it = std::ranges::any_of(results.transitions, [&](const Transition& transition) {
      return transition.after.signature == task.finding.signature;
    });
  }

  void write_repro(InvestigationTask& task) const {
    const SweepOptions& options = task.nightly->options;
    const fs::path source = task.bisection_shows_it ? fs::path(task.found.bisection) : options.out;
    const auto reports = hooks_.write_repros(session_, source,
                                             {.out = task.folder() / "repro",
                                              .budget_seconds = left_.repro_seconds / 2,
                                              .signatures = {task.finding.signature},
                                              .jobs = options.jobs,
                                              .cache = options.cache,
                                              .on_progress = hooks_.say});
    const auto report = std::ranges::find_if(reports, [&](const ReproReport& each) {
      return each.suite == task.finding.suite ||
             std::ranges::count(each.same_cause, std::pair(task.finding.suite, task.finding.signature)) > 0;
    });
    if (report == reports.end()) {
      throw std::runtime_error("none was written");
    }
    task.found.conclusions.push_back(blame_line(report->blame));
    if (!report->confirmed) {
      task.found.conclusions.push_back("the repro is not confirmed: " + report->trouble);
    }
    if (!report->folder.empty()) {
      task.found.repro = fs::absolute(report->folder);
      task.found.issue = read_file(report->folder / "ISSUE.md");
    }
  }

  Session& session_;
  HistoryFile history_;
  InvestigationLimits left_;
  const NightHooks& hooks_;
};

// Newest first, by the day: the compilers of one night start at different times.
std::vector<InvestigationTask> investigation_tasks(const std::vector<NightlySweep>& sweeps,
                                                   std::vector<RunResults>& runs) {
  std::vector<InvestigationTask> tasks;
  for (std::size_t i = 0; i < runs.size(); ++i) {
    for (const auto& finding : open_findings(runs[i])) {
      tasks.push_back({&sweeps[i], &runs[i], finding, {.suite = finding.suite, .signature = finding.signature}});
    }
  }
  std::ranges::stable_sort(tasks, std::greater(), [](const InvestigationTask& task) {
    return std::pair(task.finding.since.substr(0, 10), !task.finding.fine_revision.empty());
  });
  return tasks;
}

}  // namespace

void investigate_night(Session& session, const NightlyConfig& config, const std::vector<NightlySweep>& sweeps,
                       std::vector<RunResults>& runs, const NightHooks& hooks) {
  auto tasks = investigation_tasks(sweeps, runs);
  if (tasks.empty()) {
    return;
  }
  try {
    throw_if_interrupted();
    Investigator investigator(session, config, hooks);
    for (auto& task : tasks) {
      investigator.investigate(task);
      task.run->investigations.push_back(std::move(task.found));
    }
  } catch (const Interrupted&) {
    runs.back().interrupted = true;
  } catch (const std::exception& error) {
    runs.back().gaps.push_back(fmt::format("the findings were not all looked into: {}", error.what()));
  }
}

}  // namespace kassay
