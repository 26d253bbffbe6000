#include "harness/hunt/program_runner.h"

#include <re2/re2.h>

#include <atomic>
#include <future>

#include "harness/generator/suite_files.h"
#include "harness/support/error.h"
#include "harness/support/interrupt.h"
#include "harness/support/text.h"
#include "harness/sweep/bundled_variants.h"

namespace kassay {
namespace {

constexpr std::int64_t kProgramsInWorkspace = 2000;

// An assembler or a linker that rejects what the compiler wrote shows a fault, not a refusal.
bool is_internal_error(const generator::Dialect& dialect, const std::string& message) {
  static const RE2 kOfLaterTool(
      "Assembler messages:|undefined reference to|error in backend|Unresolved extern|"
      "ptxas .*(?:Parsing error|Arguments mismatch|Unknown symbol|Unexpected instruction types|Illegal operand)");
  return RE2::PartialMatch(message, kOfLaterTool) ||
         (!dialect.internal_errors.empty() && RE2::PartialMatch(message, dialect.internal_errors));
}

}  // namespace

RunResults run_generated(const generator::Dialect& dialect, Session& session, Suite suite, const SweepOptions& options,
                         SharedMemory& stage) {
  const RunSettings& settings = options.settings;
  const auto variants = settings.bundle.empty() ? select_variants({std::move(suite)}, {})
                                                : bundled_variants(settings.bundle, {std::move(suite)}, settings.label,
                                                                   settings.target, {});
  if (variants.size() != 1) {
    throw UsageError("a hunt takes one compiler of a bundle: choose it with --label");
  }
  RunResults run = session.sweep_one(variants.front(), options, stage);
  if (run.interrupted) {
    throw Interrupted{};
  }
  VariantResult& result = run.variants.front();
  if (result.verdict == Verdict::kCompileError && !is_internal_error(dialect, result.detail + result.log)) {
    result.verdict = Verdict::kUnsupported;
  }
  return run;
}

ProgramRunner::ProgramRunner(const generator::Dialect& dialect, SweepOptions options)
    : dialect_(dialect), options_(std::move(options)), share_(jobs()), workspace_(std::make_unique<Workspace>()) {
  options_.out.clear();
  options_.resume = options_.earlier_calls = options_.further_draws = false;
}

void ProgramRunner::in_parallel(std::size_t count, int jobs,
                                const std::function<void(std::size_t, SharedMemory& stage)>& work) {
  std::atomic<std::size_t> next = 0;
  const auto serve = [&] {
    SharedMemory stage;
    for (std::size_t number = next++; number < count; number = next++) {
      work(number, stage);
    }
  };
  std::vector<std::future<void>> others;
  while (others.size() + 1 < std::min<std::size_t>(count, jobs)) {
    others.push_back(std::async(std::launch::async, [&] {
      const JobShare::Claim claim = share_.take();
      serve();
    }));
  }
  serve();
  for (auto& other : others) {
    other.get();
  }
}

RunResults ProgramRunner::sweep(const NamedProgram& program, SweepOptions options, const std::string& flag,
                                SharedMemory& stage) {
  std::unique_lock entering(mutex_);
  if (workspace_->programs >= kProgramsInWorkspace) {
    const std::lock_guard alone(in_use_);
    workspace_ = std::make_unique<Workspace>();
  }
  const std::shared_lock using_workspace(in_use_);
  const fs::path folder = workspace_->suites.path() / std::to_string(workspace_->programs++) / program.name;
  entering.unlock();

  Suite suite =
      load_suite(generator::write_suite(dialect_, program.program, program.name, "A generated program.", folder));
  suite.is_replayed = dialect_.can_replay != nullptr && dialect_.can_replay(program.program);
  if (!flag.empty() && options.settings.bundle.empty()) {
    suite.kernel.flags.emplace_back(YamlNode{.kind = YamlNode::Kind::kScalar, .scalar = flag});
  }
  options.cache = workspace_->cache.path();
  return run_generated(dialect_, session(), std::move(suite), options, stage);
}

SweepOptions ProgramRunner::options_for_edited() const {
  SweepOptions options = options_;
  options.settings.bundle = options.settings.label = "";
  return options;
}

SweepOptions ProgramRunner::options_for_session() const {
  SweepOptions options = options_for_edited();
  options.cache = workspace_->cache.path();
  return options;
}

RunResults ProgramRunner::run(const NamedProgram& program, SharedMemory& stage) {
  return sweep(program, options_, dialect_.hunt_flag, stage);
}

VariantResult ProgramRunner::run_edited(const generator::Program& program, SharedMemory& stage, double most_seconds) {
  SweepOptions options = options_for_edited();
  options.settings.timeout = std::min(options.settings.timeout, most_seconds);
  return sweep({"edited_program", program}, options, dialect_.hunt_flag, stage).variants.front();
}

WatchedCompile ProgramRunner::watch(const generator::Program& program) {
  const TemporaryFolder folder;
  SweepOptions options = options_for_edited();
  options.out = folder.path() / "out";
  options.keep_code = Keep::kEverything;
  options.settings.compile_only = true;
  SharedMemory unused;
  WatchedCompile watched{.result =
                             sweep({"watched_program", program}, options, "--kassay-watch", unused).variants.front()};
  VariantResult& result = watched.result;
  for (const std::string& file : result.code) {
    if (file.ends_with("watched.json")) {
      const Json passes = Json::parse(read_file(options.out / result.artifacts / file));
      return {passes.get<std::map<std::string, bool>>(), {.verdict = Verdict::kCompiled}};
    }
  }
  result.artifacts.clear();
  result.code.clear();
  return watched;
}

}  // namespace kassay
