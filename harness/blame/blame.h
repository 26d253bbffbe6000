#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "harness/blame/experiments.h"

namespace kassay {

struct BlameRequest {
  FailingCase failing;
  std::optional<ReadyCompiler> good;  // One that is believed not to have the fault.
  std::vector<Control> nearby;        // Other axis values that may pass, best first.
  // Runs the finding's program under the sanitizers, the interpreters and a second compiler.
  std::function<std::vector<CrossCheck>()> cross_check;
  std::string arch;
  bool offline = false;
  Clock::time_point deadline;
};

struct BlamedFinding {
  Blame blame;
  bool seen_again = false;
  // The code that the suite's compiler generated, as a kernel of a lower layer. It shows the same fault.
  std::optional<FailingCase> carried;
  CompilerInfo carried_compiler;
  // These two hold for the carried case, if there is one.
  std::vector<Control> cures;
  std::optional<ReadyCompiler> fixed;     // The release `blame.fixed_in`.
  std::shared_ptr<TemporaryFolder> hold;  // The carried case's files.
};

// docs/blame.md has the reasoning.
BlamedFinding blame_finding(Session& session, const BlameRequest& request);

}  // namespace kassay
