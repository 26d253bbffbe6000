#pragma once

#include <list>
#include <span>

#include "harness/hunt/functions.h"
#include "harness/support/process.h"

namespace kassay {

// Gives each of a hunt's waiting failures to a cause. A new cause is reduced, and its suite written under the hunt's
// folder. The hunt is whole wherever Ctrl-C stops this.
class Triage {
 public:
  // `jobs` says how many it may take now.
  Triage(const HuntOptions& options, ProgramRunner& runner, HuntResults& hunt, std::function<int()> jobs);

  // `program` is what failed. It must be among the hunt's `waiting`.
  void add(const HuntFailure& failure, const generator::Program& program);

  // Works in turns. None begins after `last_turn`, and the failures that are left wait for the next call.
  void work(Clock::time_point last_turn, Clock::time_point deadline);
  // Leaves none. Past the deadline, they are grouped with no compile.
  void finish(Clock::time_point deadline);

 private:
  // A failing program, or one wrong function of it.
  struct Suspect {
    std::int64_t number;
    FailingProgram failing;
    std::optional<FailingProgram> whole;  // For a function, until it has failed alone.
    bool has_met_causes = false;          // It has been tried against those that are known.
    Constructs needed;                    // Once it has been reduced.
  };

  // A suspect without the constructs of some causes. If its fault goes with them, it is the first one's.
  struct Alibi {
    HuntCause* cause = nullptr;
    std::optional<generator::Program> rest;  // Nothing: the fault can only be that cause's.
  };

  // What came of running a suspect once more.
  enum class Retrial { kNotTried, kFailsAlike, kFailsOtherwise, kPasses };

  [[nodiscard]] double seconds_left() const;
  void forget(const Suspect& suspect);
  void give(const Suspect& suspect, HuntCause& cause);
  [[nodiscard]] Alibi alibi_for(const FailingProgram& failing, std::span<HuntCause> causes) const;
  void give_suspects_to(std::span<HuntCause> causes);
  std::vector<Suspect*> unlike_suspects();
  void take_turn();
  std::vector<Retrial> reduce(const std::vector<Suspect*>& chosen, int jobs, Clock::time_point deadline);
  void name_cause(Suspect& suspect, Retrial retrial, std::size_t earlier_causes);

  const HuntOptions& options_;
  const generator::Dialect& dialect_;
  ProgramRunner& runner_;
  HuntResults& hunt_;
  std::function<int()> jobs_;
  Clock::time_point deadline_;
  std::list<Suspect> suspects_;
  std::set<std::pair<std::string, std::int64_t>> counted_;  // By suite: a program counts once for a cause.
};

}  // namespace kassay
