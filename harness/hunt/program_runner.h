#pragma once

#include "harness/generator/dialect.h"
#include "harness/hunt/options.h"

namespace kassay {

struct NamedProgram {
  std::string name;  // Of its suite.
  generator::Program program;
};

// Sweeps generated suites. A clean refusal is `unsupported`. Throws Interrupted on Ctrl-C.
RunResults run_programs(const generator::Dialect& dialect, Session& session, std::vector<Suite> suites,
                        const SweepOptions& options);

// Takes programs through a Session as ordinary suites, and in the end leaves nothing of them behind.
// Every function throws Interrupted on Ctrl-C.
class ProgramRunner {
 public:
  ProgramRunner(const generator::Dialect& dialect, SweepOptions options);

  // The results are in the programs' order.
  RunResults run(const std::vector<NamedProgram>& programs);
  // The same for edited programs, which a bundle cannot hold.
  std::vector<VariantResult> run_edited(const std::vector<generator::Program>& programs);
  // Of a suite that is already written.
  RunResults run_suite(const fs::path& suite);
  // Whether each optional pass changes each program. Empty for one whose compile did not get that far.
  std::vector<std::map<std::string, bool>> watch_passes(const std::vector<NamedProgram>& programs);

  // With no bundle.
  [[nodiscard]] SweepOptions options_for_edited() const;
  Session& session() { return workspace_->session; }
  [[nodiscard]] int jobs() const { return job_count(options_); }

 private:
  // Compilers remember every kernel, in memory and on disk, so all of this is renewed now and then.
  struct Workspace {
    TemporaryFolder cache;
    TemporaryFolder suites;  // A worker that has read a file is started anew once that is gone.
    Session session;
    std::int64_t programs = 0;
  };

  std::vector<Suite> written(const std::vector<NamedProgram>& programs);
  RunResults sweep(std::vector<Suite> suites, SweepOptions options);

  const generator::Dialect& dialect_;
  SweepOptions options_;
  std::unique_ptr<Workspace> workspace_;
};

}  // namespace kassay
