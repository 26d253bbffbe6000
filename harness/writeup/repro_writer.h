#pragma once

#include "harness/blame/blame.h"
#include "harness/repro/program.h"
#include "harness/repro/reduction.h"

namespace kassay {

// The variant that a repro is made from, with its compilers.
struct ReproSubject {
  RecordedFault recorded;  // Its first failure is that of `variant`.
  EditedVariant variant;
  ReadyCompiler bad;
  std::optional<ReadyCompiler> good;
  std::vector<Control> cures;  // Those that blame found.
  bool keep_source = false;
};

void describe_environment(ReproReport& report, const RecordedFault& recorded, const CompilerInfo& compiler,
                          const std::string& revision);

// Writes the program with nothing shrunk, and cross-checks it. None if it cannot be written or does not show the fault.
std::vector<CrossCheck> cross_check_as_found(Session& session, const ReproSubject& subject, Clock::time_point deadline);

struct WrittenRepro {
  ReproReport report;
  ReproFiles files;
};

// Shrinks the subject, and writes and runs its program. That completes `report`. Throws if no program can be written.
WrittenRepro write_repro(Session& session, const ReproSubject& subject, ReproReport report, double seconds);

}  // namespace kassay
