#pragma once

#include <list>

#include "harness/hunt/program_runner.h"

namespace kassay {

// Whether it is a hang, and a cause's time is too short for tries that each take the whole time limit.
bool is_too_slow(const VariantResult& result, const HuntOptions& options);

// A cause's suite and report, in a folder of their own until it is known to be new.
class CauseDraft {
 public:
  // Names the cause, and writes the suite.
  CauseDraft(const HuntOptions& options, HuntCause cause, std::int64_t number, generator::Program program);

  // There is no report unless the suite shows the fault again. `seconds` are for blame.
  void write_report(Session& session, const SweepOptions& sweep, double seconds);

  HuntCause& cause() { return cause_; }
  [[nodiscard]] std::int64_t number() const { return number_; }
  [[nodiscard]] const fs::path& folder() const { return folder_.path(); }

 private:
  const HuntOptions& options_;
  HuntCause cause_;
  std::int64_t number_;
  TemporaryFolder folder_;
};

// All at once, since a report mostly waits for one compile after another.
void write_reports(std::list<CauseDraft>& drafts, ProgramRunner& runner, double seconds);

}  // namespace kassay
