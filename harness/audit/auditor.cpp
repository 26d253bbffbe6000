#include "harness/audit/auditor.h"

#include <fmt/format.h>

#include <atomic>
#include <thread>

#include "harness/audit/judge.h"
#include "harness/audit/trial_journal.h"
#include "harness/support/error.h"
#include "harness/support/hash.h"
#include "harness/support/interrupt.h"
#include "harness/support/text.h"
#include "harness/workers/worker.h"
#include "reports/progress.h"

namespace kassay {
namespace {

constexpr int kPytestUsageError = 4;
constexpr std::size_t kLongestOutput = 3000;

class Auditor {
 public:
  explicit Auditor(const AuditOptions& options) : options_(options), seats_(options.jobs) {}

  Audit audit() {
    check_audit_folder(options_.out);
    collect();
    try {
      judge_tests();
      judge_configs();
    } catch (const Interrupted&) {
      audit_.stopped = "It was interrupted.";
    } catch (const std::runtime_error& error) {
      audit_.stopped = fmt::format("It could not go on: {}\n", error.what());
    }
    if (out_of_time_) {
      audit_.stopped = "The time budget ran out.";
    }
    audit_.pytest_arguments = options_.pytest_arguments;
    audit_.seconds = seconds_since(start_);
    return std::move(audit_);
  }

 private:
  struct Seat {
    std::unique_ptr<Worker> worker;
    bool has_collected = false;
  };

  void start_worker(std::size_t seat) {
    Command command = options_.worker;
    command.words.insert(command.words.end(), options_.pytest_arguments.begin(), options_.pytest_arguments.end());
    seats_[seat] = {};
    seats_[seat].worker = std::make_unique<Worker>(command);
  }

  Reply wait_for_collection(std::size_t seat, double seconds) {
    seats_[seat].has_collected = true;
    return seats_[seat].worker->ask({{"op", "collect"}}, seconds);
  }

  void collect() {
    // All at once, since a suite's imports can take as long as its tests.
    for (std::size_t seat = 0; seat < seats_.size(); ++seat) {
      start_worker(seat);
    }
    const Reply reply = wait_for_collection(0, kStartupSeconds);
    if (reply.death && reply.death->exit_code == kPytestUsageError) {
      throw UsageError(abridged(trimmed(reply.output), kLongestOutput));
    }
    const Json& found = reply.require_ok(options_.worker.words.front() + " cannot collect the tests with pytest");
    for (const Json& id : found["tests"]) {
      audit_.tests.push_back({.id = id.get<std::string>(), .reason = "The audit did not get to its end."});
    }
    collected_ = audit_.tests.size();
    usual_.resize(collected_);
    for (const Json& file : found["uncollected"]) {
      const auto standing = file.value("skipped", false) ? AuditVerdict::kSkipped : AuditVerdict::kNotJudged;
      const std::string reason = "It was not collected: " + abridged(file.value("message", ""), kLongestOutput);
      audit_.tests.push_back({.id = file.value("id", ""), .standing = standing, .reason = reason});
    }
    if (audit_.tests.empty()) {
      throw UsageError("pytest found no tests:\n" + abridged(trimmed(reply.output), kLongestOutput));
    }
    Hasher key;
    key.add(KASSAY_VERSION).add(options_.worker.words.front()).add(fs::current_path().string());
    key.add(shell_join(options_.pytest_arguments))
        .add(dump_json(options_.environment))
        .add(dump_json(found["setting"]));
    journal_.emplace(options_.out, key.digest(), options_.resume);
    journal_->add_sources(found["sources"]);
  }

  [[nodiscard]] double seconds_left() const { return options_.seconds - seconds_since(start_); }

  void require_time_left() const {
    if (seconds_left() <= 0) {
      throw BudgetSpent{};
    }
  }

  Worker& worker_at(std::size_t seat) {
    if (!seats_[seat].worker->is_usable()) {
      start_worker(seat);
    }
    if (!seats_[seat].has_collected) {
      const Reply reply = wait_for_collection(seat, std::min(kStartupSeconds, seconds_left()));
      require_time_left();
      reply.require_ok("pytest cannot collect the tests again");
    }
    return *seats_[seat].worker;
  }

  Json ask(std::size_t seat, Json request) {
    Worker& worker = worker_at(seat);
    // Each compile starts the time limit anew, up to ten times. That must not outlast the budget.
    request["progress"] = seconds_left() > 10 * options_.timeout;
    Reply reply = worker.ask(request, std::min(options_.timeout, seconds_left()));
    if (reply.death && reply.death->timed_out) {
      require_time_left();
      const std::string message = fmt::format("it ran past --timeout {}", options_.timeout);
      return {{"outcome", "timeout"}, {"message", message}, {"timeout", options_.timeout}};
    }
    if (reply.death) {
      return {{"outcome", "died"}, {"message", "its process ended with " + reply.death->describe()}};
    }
    journal_->add_sources(reply.body.value("sources", Json::array()));
    reply.body.erase("sources");
    return std::move(reply.body);
  }

  Observation observe(std::size_t seat, const Trial& trial) {
    const Json request = trial.request();
    const auto known = journal_->find(request);
    if (known && known->value("timeout", options_.timeout) >= options_.timeout) {
      return Observation(*known);
    }
    throw_if_interrupted();
    require_time_left();
    const Json reply = ask(seat, request);
    Observation observed(reply);
    journal_->add(request, reply, observed.outcome != "trouble");
    if (!trial.control.empty() && !observed.passed()) {
      seats_[seat].worker->retire();  // An altered run may have spoiled something that other tests share.
    }
    return observed;
  }

  // Calls `task` for each index, on all workers. A task returns what to announce, if anything.
  void for_each(std::size_t count, const std::string& opening,
                const std::function<std::string(std::size_t, const RunTrial&)>& task) {
    Progress progress(static_cast<std::int64_t>(count), opening);
    std::atomic<std::size_t> next = 0;
    std::exception_ptr failure;
    const auto work = [&](std::size_t seat) {
      const RunTrial run = [&](const Trial& trial) { return observe(seat, trial); };
      for (std::size_t index = next++; index < count; index = next++) {
        try {
          const std::string news = task(index, run);
          const std::lock_guard lock(mutex_);
          progress.add_finished(news);
        } catch (const BudgetSpent&) {
          out_of_time_ = true;  // The journal may still hold all that later tasks ask for.
        } catch (...) {
          const std::lock_guard lock(mutex_);
          failure = std::current_exception();
          next = count;
        }
      }
    };
    std::vector<std::jthread> threads;
    threads.reserve(seats_.size());
    for (std::size_t seat = 0; seat < std::min(seats_.size(), count); ++seat) {
      threads.emplace_back(work, seat);
    }
    threads.clear();
    progress.finish();
    if (failure) {
      std::rethrow_exception(failure);
    }
  }

  void judge_tests() {
    rounds_.resize(collected_);
    for_each(collected_, "Auditing " + counted(static_cast<std::int64_t>(collected_), "test"),
             [&](std::size_t index, const RunTrial& run) -> std::string {
               TestAudit& test = audit_.tests[index];
               usual_[index] = judge_test(test, run);
               rounds_[index] = config_rounds(test, options_.most_configs - 1);
               test.rounds_left = static_cast<int>(rounds_[index].size());
               if (test.verdict() > AuditVerdict::kFinding) {
                 return "";
               }
               return fmt::format("{}: {}", name_of(test.verdict()), test.id);
             });
  }

  void judge_configs() {
    std::vector<std::pair<std::size_t, std::size_t>> tasks;
    for (std::size_t test = 0; test < collected_; ++test) {
      for (std::size_t round = 0; round < rounds_[test].size(); ++round) {
        tasks.emplace_back(test, round);
      }
    }
    if (tasks.empty()) {
      return;
    }
    for_each(tasks.size(), "Trying other configs, in " + counted(std::ssize(tasks), "run"),
             [&](std::size_t index, const RunTrial& run) -> std::string {
               const auto [number, round] = tasks[index];
               const RoundResult result = try_configs(*usual_[number], rounds_[number][round], run);
               const std::lock_guard lock(mutex_);
               TestAudit& test = audit_.tests[number];
               const std::size_t known = test.findings.size();
               add_round(test, result);
               if (test.findings.size() == known) {
                 return "";
               }
               return fmt::format("finding: {} with {}", test.id, test.findings.back().config);
             });
  }

  const AuditOptions& options_;
  Clock::time_point start_ = Clock::now();
  std::vector<Seat> seats_;  // One for each thread, since a test's runs must share a process.
  std::optional<TrialJournal> journal_;
  std::mutex mutex_;
  std::atomic<bool> out_of_time_ = false;
  Audit audit_;
  std::size_t collected_ = 0;  // The entries after these are files that could not be collected.
  std::vector<std::optional<Trial>> usual_;
  std::vector<std::vector<std::vector<std::string>>> rounds_;
};

}  // namespace

Audit run_audit(const AuditOptions& options) { return Auditor(options).audit(); }

}  // namespace kassay
