#include "harness/nightly/investigator.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "harness/bisect/bisect.h"
#include "harness/history/history_file.h"
#include "harness/nightly/leads.h"
#include "harness/results/findings.h"
#include "harness/results/results_json.h"
#include "harness/support/interrupt.h"

namespace kassay {
namespace {

struct Inquiry {
  const PlannedSweep* plan;
  RunResults* run;
  Lead lead;
  Investigation found;
  bool settled = true;
  bool bisection_shows_it = false;

  [[nodiscard]] fs::path folder() const { return plan->options.out / "findings" / lead.key.substr(0, 8); }
};

class Investigator {
 public:
  Investigator(const NightlyConfig& config, const NightHooks& hooks)
      : history_(config.history), left_(config.limits), hooks_(hooks) {}

  void pursue(Inquiry& inquiry) {
    if (const auto remembered = history_.recall(inquiry.lead.key)) {
      inquiry.found = Json::parse(*remembered).get<Investigation>();
      return;
    }
    if (left_.signatures == 0) {
      inquiry.found.conclusions.emplace_back("not looked into yet: the night's budget of signatures is spent");
      return;
    }
    --left_.signatures;
    hooks_.say(fmt::format("{}: {}: {}", inquiry.run->series, inquiry.lead.suite, inquiry.lead.signature));
    charge(left_.bisect_seconds, "bisection", inquiry, [&] { find_commit(inquiry); });
    charge(left_.repro_seconds, "repro", inquiry, [&] { write_repro(inquiry); });
    if (inquiry.settled) {
      history_.remember(inquiry.lead.key, dump_json(inquiry.found));
    }
  }

 private:
  template <typename Step>
  static void charge(double& seconds_left, std::string_view name, Inquiry& inquiry, const Step& step) {
    const auto start = Clock::now();
    try {
      step();
    } catch (const std::exception& error) {
      inquiry.found.conclusions.push_back(fmt::format("the {} failed: {}", name, error.what()));
      inquiry.settled = false;
    }
    throw_if_interrupted();
    seconds_left = std::max(0.0, seconds_left - seconds_since(start));
  }

  [[nodiscard]] BisectResults search(const Inquiry& inquiry, Clock::time_point deadline) const {
    std::vector<Variant> variants;
    std::ranges::copy_if(inquiry.plan->variants, std::back_inserter(variants), [&](const Variant& variant) {
      return std::ranges::count(inquiry.lead.variants, variant.id) > 0 ||
             std::ranges::count(inquiry.lead.passes, variant.id) > 0;
    });
    std::vector<std::string> alternatives;
    alternatives.reserve(variants.size());
    for (const auto& variant : variants) {
      alternatives.push_back("(" + selector_for(variant.params) + ")");
    }
    const std::string selector = fmt::format("{}", fmt::join(alternatives, " or "));
    SweepOptions options = inquiry.plan->options;
    options.out = inquiry.folder() / "bisect";
    options.time = false;
    return bisect(variants,
                  {.recipe = inquiry.plan->compiler.recipe,
                   .old_end = inquiry.lead.fine_revision,
                   .new_end = inquiry.run->revision,
                   .deadline = deadline,
                   .only = {selector},
                   .on_progress = hooks_.say},
                  options);
  }

  void find_commit(Inquiry& inquiry) const {
    auto& conclusions = inquiry.found.conclusions;
    if (inquiry.lead.fine_revision.empty()) {
      return;
    }
    if (inquiry.lead.fine_revision == inquiry.run->revision) {
      conclusions.emplace_back("no commit is to blame: it was fine at this very revision");
      return;
    }
    if (left_.bisect_seconds <= 0) {
      conclusions.emplace_back("not bisected yet: the night's time budget is spent");
      inquiry.settled = false;
      return;
    }
    const auto deadline = deadline_after(left_.bisect_seconds);
    const BisectResults results = search(inquiry, deadline);
    inquiry.found.bisection = inquiry.folder() / "bisect";
    hooks_.write_bisection(results, inquiry.found.bisection);
    summarise_bisection(results, inquiry.found);
    inquiry.settled = results.gaps.empty() || Clock::now() < deadline;
    inquiry.bisection_shows_it = std::ranges::any_of(results.transitions, [&](const Transition& transition) {
      return transition.after.signature == inquiry.lead.own_signature;
    });
  }

  void write_repro(Inquiry& inquiry) const {
    const SweepOptions& options = inquiry.plan->options;
    const auto reports =
        hooks_.write_repros(inquiry.bisection_shows_it ? fs::path(inquiry.found.bisection) : options.out,
                            {.out = inquiry.folder() / "repro",
                             .budget_seconds = left_.repro_seconds / 2,
                             .signatures = {inquiry.lead.own_signature},
                             .jobs = options.jobs,
                             .cache = options.cache,
                             .on_progress = hooks_.say});
    const auto report = std::ranges::find(reports, inquiry.lead.suite, &ReproReport::suite);
    if (report == reports.end()) {
      throw std::runtime_error("none was written");
    }
    if (inquiry.lead.own_signature != inquiry.lead.signature) {
      inquiry.found.conclusions.push_back("the repro is of the same variant's first fault, " +
                                          inquiry.lead.own_signature);
    }
    if (!report->confirmed) {
      inquiry.found.conclusions.push_back("the repro is not confirmed: " + report->trouble);
    }
    if (!report->folder.empty()) {
      inquiry.found.repro = fs::absolute(report->folder);
      inquiry.found.issue = read_file(report->folder / "ISSUE.md");
    }
  }

  HistoryFile history_;
  InvestigationLimits left_;
  const NightHooks& hooks_;
};

// Newest first, by the day: the compilers of one night start at different times.
std::vector<Inquiry> open_inquiries(const std::vector<PlannedSweep>& plans, std::vector<RunResults>& runs) {
  std::vector<Inquiry> inquiries;
  for (std::size_t i = 0; i < runs.size(); ++i) {
    for (const auto& lead : find_leads(runs[i])) {
      inquiries.push_back({&plans[i], &runs[i], lead, {.suite = lead.suite, .signature = lead.signature}});
    }
  }
  std::ranges::stable_sort(inquiries, std::greater(), [](const Inquiry& inquiry) {
    return std::pair(inquiry.lead.since.substr(0, 10), !inquiry.lead.fine_revision.empty());
  });
  return inquiries;
}

}  // namespace

void investigate_night(const NightlyConfig& config, const std::vector<PlannedSweep>& plans,
                       std::vector<RunResults>& runs, const NightHooks& hooks) {
  auto inquiries = open_inquiries(plans, runs);
  if (inquiries.empty()) {
    return;
  }
  try {
    throw_if_interrupted();
    Investigator investigator(config, hooks);
    for (auto& inquiry : inquiries) {
      investigator.pursue(inquiry);
      inquiry.run->investigations.push_back(std::move(inquiry.found));
    }
  } catch (const Interrupted&) {
    runs.back().interrupted = true;
  } catch (const std::exception& error) {
    runs.back().gaps.push_back(fmt::format("the findings were not all looked into: {}", error.what()));
  }
}

}  // namespace kassay
