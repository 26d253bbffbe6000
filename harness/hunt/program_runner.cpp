#include "harness/hunt/program_runner.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include "harness/generator/suite_files.h"
#include "harness/support/error.h"
#include "harness/support/interrupt.h"
#include "harness/support/text.h"
#include "harness/sweep/bundled_variants.h"

namespace kassay {
namespace {

constexpr std::int64_t kProgramsInWorkspace = 2000;

void add_flag(Suite& suite, const std::string& flag) {
  suite.kernel.flags.emplace_back(YamlNode{.kind = YamlNode::Kind::kScalar, .scalar = flag});
}

}  // namespace

ProgramRunner::ProgramRunner(const generator::Dialect& dialect, SweepOptions options)
    : dialect_(dialect), options_(std::move(options)), workspace_(std::make_unique<Workspace>()) {
  options_.out.clear();
  options_.resume = options_.earlier_calls = options_.further_draws = false;
}

std::vector<Suite> ProgramRunner::written(const std::vector<NamedProgram>& programs) {
  if (workspace_->programs > kProgramsInWorkspace) {
    workspace_ = std::make_unique<Workspace>();
  }
  const fs::path folder = workspace_->suites.path() / std::to_string(workspace_->programs);
  workspace_->programs += std::ssize(programs);
  std::vector<Suite> suites(programs.size());
  in_ranges(std::ssize(programs), 1, [&](std::int64_t first, std::int64_t end) {
    for (std::int64_t i = first; i < end; ++i) {
      const auto& [name, program] = programs[i];
      suites[i] = load_suite(generator::write_suite(dialect_, program, name, "A generated program.", folder / name));
      suites[i].is_replayed = dialect_.can_replay != nullptr && dialect_.can_replay(program);
      if (!dialect_.hunt_flag.empty() && options_.settings.bundle.empty()) {
        add_flag(suites[i], dialect_.hunt_flag);
      }
    }
  });
  return suites;
}

RunResults ProgramRunner::sweep(std::vector<Suite> suites, SweepOptions options) {
  options.cache = workspace_->cache.path();
  return run_programs(dialect_, session(), std::move(suites), options);
}

SweepOptions ProgramRunner::options_for_edited() const {
  SweepOptions options = options_;
  options.settings.bundle = options.settings.label = "";
  options.cache = workspace_->cache.path();
  return options;
}

RunResults run_programs(const generator::Dialect& dialect, Session& session, std::vector<Suite> suites,
                        const SweepOptions& options) {
  if (suites.empty()) {
    return {};
  }
  const std::size_t count = suites.size();
  const RunSettings& settings = options.settings;
  const auto variants = settings.bundle.empty()
                            ? select_variants(std::move(suites), {})
                            : bundled_variants(settings.bundle, std::move(suites), settings.label, settings.target, {});
  if (variants.size() != count) {
    throw UsageError("a hunt takes one compiler of a bundle: choose it with --label");
  }
  RunResults run = session.sweep(variants, options);
  if (run.interrupted) {
    throw Interrupted{};
  }
  for (VariantResult& result : run.variants) {
    const std::string& internal = dialect.internal_errors;
    if (result.verdict == Verdict::kCompileError &&
        (internal.empty() || !RE2::PartialMatch(result.detail + result.log, internal))) {
      result.verdict = Verdict::kUnsupported;
    }
  }
  return run;
}

RunResults ProgramRunner::run(const std::vector<NamedProgram>& programs) { return sweep(written(programs), options_); }

std::vector<VariantResult> ProgramRunner::run_edited(const std::vector<generator::Program>& programs) {
  std::vector<NamedProgram> named;
  named.reserve(programs.size());
  for (const generator::Program& program : programs) {
    named.push_back({fmt::format("edited_{}", named.size()), program});
  }
  return sweep(written(named), options_for_edited()).variants;
}

RunResults ProgramRunner::run_suite(const fs::path& suite) { return sweep({load_suite(suite)}, options_for_edited()); }

std::vector<std::map<std::string, bool>> ProgramRunner::watch_passes(const std::vector<NamedProgram>& programs) {
  const TemporaryFolder folder;
  std::vector<Suite> suites = written(programs);
  for (Suite& suite : suites) {
    add_flag(suite, "--kassay-watch");
  }
  SweepOptions options = options_;
  options.out = folder.path() / "out";
  options.keep_code = Keep::kEverything;
  options.settings.compile_only = true;
  std::vector<std::map<std::string, bool>> watched;
  for (const VariantResult& result : sweep(std::move(suites), options).variants) {
    auto& passes = watched.emplace_back();
    for (const std::string& file : result.code) {
      if (file.ends_with("watched.json")) {
        passes = Json::parse(read_file(options.out / result.artifacts / file)).get<std::map<std::string, bool>>();
      }
    }
  }
  return watched;
}

}  // namespace kassay
