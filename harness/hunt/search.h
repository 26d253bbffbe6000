#pragma once

#include <deque>
#include <future>
#include <thread>

#include "harness/hunt/functions.h"
#include "harness/hunt/program_source.h"

namespace kassay {

struct TriedProgram {
  DrawnProgram drawn;
  RunResults run;  // Of the whole program.
  std::vector<ProgramPart> parts;
  std::map<std::string, bool> passes;  // If it was watched.
};

// Tries programs in the background, on the jobs that nothing else has claimed. None waits for a slow one.
class Search {
 public:
  Search(const HuntOptions& options, ProgramRunner& runner);
  Search(const Search&) = delete;
  Search& operator=(const Search&) = delete;
  // Waits for those that have begun.
  ~Search();

  void add(std::vector<DrawnProgram> programs);
  // Once this time has come, no program begins, whatever time is set later.
  void end_at(Clock::time_point time);
  // In the order in which they were added; it waits for the oldest. Nothing if none is left.
  std::optional<TriedProgram> next();

  // Whether its time has come.
  bool has_ended();
  // Whether programs are still to begin.
  bool has_queue();
  void wait_until_idle();

 private:
  using Task = std::packaged_task<std::optional<TriedProgram>(SharedMemory* stage)>;

  void serve();
  TriedProgram try_program(DrawnProgram drawn, SharedMemory& stage);

  const HuntOptions& options_;
  ProgramRunner& runner_;
  std::deque<std::future<std::optional<TriedProgram>>> results_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Task> queue_;
  Clock::time_point end_ = Clock::time_point::max();
  bool is_closed_ = false;

  std::vector<std::jthread> threads_;  // Last, so that they end before what they use.
};

}  // namespace kassay
