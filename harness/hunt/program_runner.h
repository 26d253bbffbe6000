#pragma once

#include <cmath>
#include <shared_mutex>

#include "harness/generator/dialect.h"
#include "harness/hunt/job_share.h"
#include "harness/hunt/options.h"
#include "harness/support/mapping.h"

namespace kassay {

struct NamedProgram {
  std::string name;  // Of its suite.
  generator::Program program;
};

// A compile that ends once the compiler's own passes have run, and so spares a DSL the time of nvcc or ptxas.
struct WatchedCompile {
  std::map<std::string, bool> passes;  // Whether each optional one changed the program. Empty if it did not get so far.
  VariantResult result;                // `compiled` if it did.
};

// Sweeps a generated suite. A clean refusal is `unsupported`. Throws Interrupted on Ctrl-C.
RunResults run_generated(const generator::Dialect& dialect, Session& session, Suite suite, const SweepOptions& options,
                         SharedMemory& stage);

// Takes programs through a Session as ordinary suites, and in the end leaves nothing of them behind.
// Threads may call it at once. Every function throws Interrupted on Ctrl-C.
class ProgramRunner {
 public:
  ProgramRunner(const generator::Dialect& dialect, SweepOptions options);

  RunResults run(const NamedProgram& program, SharedMemory& stage);
  // The same for an edited program, which a bundle cannot hold. Its time limit may be shorter.
  VariantResult run_edited(const generator::Program& program, SharedMemory& stage, double most_seconds = HUGE_VAL);
  WatchedCompile watch(const generator::Program& program);

  // Calls `work` for each number below `count`, in order, on so many jobs. The caller has claimed one of them, and the
  // others are claimed for as long as they have work.
  void in_parallel(std::size_t count, int jobs, const std::function<void(std::size_t, SharedMemory& stage)>& work);

  // For suites that are already written, and only while nothing else runs.
  Session& session() { return workspace_->session; }
  [[nodiscard]] SweepOptions options_for_session() const;

  [[nodiscard]] int jobs() const { return job_count(options_); }
  JobShare& share() { return share_; }

 private:
  // Compilers remember every kernel, in memory and on disk, so all of this is renewed now and then.
  struct Workspace {
    TemporaryFolder cache;
    TemporaryFolder suites;  // A worker that has read a file is started anew once that is gone.
    Session session;
    std::int64_t programs = 0;
  };

  // With no bundle.
  [[nodiscard]] SweepOptions options_for_edited() const;
  RunResults sweep(const NamedProgram& program, SweepOptions options, const std::string& flag, SharedMemory& stage);

  const generator::Dialect& dialect_;
  SweepOptions options_;
  JobShare share_;
  std::mutex mutex_;
  std::shared_mutex in_use_;  // The workspace.
  std::unique_ptr<Workspace> workspace_;
};

}  // namespace kassay
