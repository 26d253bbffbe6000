#include <algorithm>

#include "harness/audit/audit_report.h"
#include "harness/audit/auditor.h"
#include "harness/cli/commands.h"
#include "harness/cli/sweep_arguments.h"
#include "harness/support/error.h"
#include "harness/toolchains/toolchain.h"

namespace kassay {
namespace {

// Each has its own torch, and they share the GPU's memory.
constexpr int kMostUsualAuditWorkers = 8;

struct AuditArguments {
  AuditOptions options;
  std::string out = "kassay-out";
  SweepArguments environment;
};

Command audit_worker(const RunSettings& settings, int jobs) {
  const auto& compilers = settings.compilers;
  if (compilers.size() > compilers.count("python")) {
    throw UsageError("--compiler: an audit takes only python=PATH, the interpreter that runs the tests");
  }
  ContentHashes unused{fs::path()};
  const ToolchainSetup setup{unused, compilers, settings.environment};
  Command command = module_command("kassay.audit.worker", setup.chosen("python"), setup);
  // Every worker must give parameters from a set the same ids, and together they must not crowd the cores.
  const int threads = std::max(1, job_count({}) / jobs);
  for (const auto& [name, value] : Environment{{"PYTHONHASHSEED", "0"}, {"OMP_NUM_THREADS", std::to_string(threads)}}) {
    command.environment[name] = setup.variable(name).value_or(value);
  }
  return command;
}

int audit_tests(const AuditArguments& arguments) {
  if (arguments.out.empty()) {
    throw UsageError("--out needs a folder");
  }
  const RunSettings settings = arguments.environment.options().settings;
  AuditOptions options = arguments.options;
  options.out = arguments.out;
  options.environment = settings.environment;
  options.worker = audit_worker(settings, options.jobs);
  const Audit audit = run_audit(options);
  report_audit(audit, options.out);
  return exit_status(audit);
}

// CLI::Range lets NaN through.
std::string is_duration(const std::string& text) {
  const double seconds = std::strtod(text.c_str(), nullptr);
  return seconds > 0 && seconds <= 1e9 ? "" : "it must be a number of seconds above 0";
}

Action declare_audit(CLI::App& command) {
  const auto arguments = std::make_shared<AuditArguments>();
  AuditOptions& options = arguments->options;
  options.jobs = std::clamp(job_count({}), 1, kMostUsualAuditWorkers);
  command.add_option("pytest_arguments", options.pytest_arguments, "After --, what you would give to pytest");
  command.add_option("--out", arguments->out, "Where results go")->type_name("DIR")->capture_default_str();
  arguments->environment.declare_environment(command);
  command.remove_option(command.get_option("--cache"));
  command.add_option("-j,--jobs", options.jobs, "Tests at a time (default: the cores, up to 8)")
      ->type_name("N")
      ->check(CLI::Range(1, 4096));
  command.add_option("--seconds", options.seconds, "The time budget (default: none)")
      ->type_name("N")
      ->check(is_duration);
  command.add_option("--timeout", options.timeout, "For one run of one test")
      ->type_name("SECONDS")
      ->check(is_duration)
      ->capture_default_str();
  command
      .add_option("--configs", options.most_configs, "The most configs to try of each autotuned kernel (default: all)")
      ->type_name("N")
      ->check(CLI::Range(1, 1'000'000));
  command.add_flag("--resume", options.resume, "Keep what an earlier audit into the same folder finished");
  return [arguments] { return audit_tests(*arguments); };
}

const CommandRegistration kAuditCommand(20, "audit", "Find what the tests of a pytest suite miss", declare_audit);

}  // namespace
}  // namespace kassay
