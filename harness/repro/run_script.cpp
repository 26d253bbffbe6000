#include "harness/repro/run_script.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <cmath>

#include "harness/repro/listing.h"
#include "harness/repro/paths.h"
#include "harness/support/text.h"

namespace kassay {
namespace {

constexpr std::size_t kMostKeptBytes = 4 << 20;
constexpr std::string_view kFaultHeading = "== fault";
// A program's last line. A kernel may print PASS: or FAIL: too, so only a whole line counts, and only if the exit
// status agrees. These are read by `grep -E` and by RE2.
constexpr const char* kPassLine = "PASS: (0 (of [0-9]+ launches were )?wrong|the kernel returned|it compiles)";
constexpr const char* kFailLine = "FAIL: ([0-9]+ (of [0-9]+ launches were )?wrong|the kernel.+)";

std::string log_has_line(const char* pattern) { return fmt::format("grep -qxE '{}' \"$log\"", pattern); }

bool has_line(const std::string& output, const char* pattern) {
  return RE2::PartialMatch(output, RE2(fmt::format("(?m)^{}$", pattern), RE2::Latin1));
}

// Compiler text reaches the script only quoted, and is matched as a fixed string.
std::string test_for_fault(const Symptom& symptom, bool native) {
  const auto says = [](const std::string& words) { return fmt::format("grep -qF -e {} \"$log\"", shell_quote(words)); };
  const std::string launched = "grep -q '^launching' \"$log\"";
  const std::string killed = "[ \"$status\" -gt 128 ]";
  const std::string dumped = "grep -q '^Timeout (' \"$log\"";
  switch (symptom.kind) {
    case Symptom::Kind::kCompileFailure:
      return symptom.message.empty() ? killed : says(symptom.message);
    case Symptom::Kind::kCompileHang:
      return native ? "[ \"$status\" -eq 124 ]" : dumped;
    case Symptom::Kind::kHang:
      return native ? "[ \"$status\" -eq 142 ]" : dumped;
    case Symptom::Kind::kCrash:
      if (native) {
        return launched + " && ! grep -q '^CANNOT RUN' \"$log\"";
      }
      if (symptom.message.empty()) {
        return launched + " && " + killed;
      }
      return fmt::format("{} && {{ {} || {}; }}", launched, killed, says(symptom.message));
    default:
      return "[ \"$status\" -le 128 ] && " + log_has_line(kFailLine);
  }
}

std::string carried_variables(const RunSettings& settings) {
  static const RE2 kName(R"([A-Za-z_]\w*)");
  static const RE2 kPrivate("(?i)token|secret|passw|credential|auth|key|path|home|_dir|^(CXX|NVCC|PYTHON)$");
  std::string text;
  for (const auto& [name, value] : settings.environment) {
    if (RE2::FullMatch(name, kName) && !RE2::PartialMatch(name, kPrivate) && !contains(value, "/")) {
      text += fmt::format("[ -n \"${{{0}+set}}\" ] || export {0}={1}\n", name, shell_quote(value));
    }
  }
  return text;
}

std::string python_attempt(const ToolchainDescriptor& toolchain) {
  std::string variables;
  for (const auto& [name, value] : toolchain.repro.value("environment", Environment())) {
    variables += fmt::format(" {}=\"{}\"", name, value);
  }
  std::string text;
  if (!variables.empty()) {
    text = fmt::format("export{}  # No stale kernel.\n", variables);
  }
  return text + "attempt() {\n  $RUNNER \"$PYTHON\" -B -u repro.py \"$@\"\n}\n";
}

std::string native_attempt(const Symptom& symptom, const std::string& variable, const std::string& file) {
  const auto limit =
      symptom.kind == Symptom::Kind::kCompileHang ? fmt::format("timeout {} ", std::ceil(symptom.seconds)) : "";
  return fmt::format(
      "attempt() {{\n  # shellcheck disable=SC2086\n  {}\"${}\" {} \"$@\" $EXTRA_FLAGS -o \"$work/repro\" && {}\n}}\n",
      limit, variable, file, symptom.launches() ? "$RUNNER \"$work/repro\"" : "echo 'PASS: it compiles'");
}

std::string kept_output(std::string_view output) { return without_paths(abridged(trimmed(output), kMostKeptBytes)); }

}  // namespace

std::string write_run_script(const ProgramRequest& request, const Program& program, const RunSettings& settings) {
  const auto& kernel = request.fault.invocation.suite->kernel;
  const auto variable = compiler_variable(*kernel.descriptor, settings);
  const auto heading = [](std::string_view title, const ProgramVariant& which) {
    return shell_quote(which.label.empty() ? std::string(title)
                                           : fmt::format("{}: {}", title, comment_text(which.label)));
  };
  const auto attempt = [](const std::vector<std::string>& words) {
    return words.empty() ? "attempt" : "attempt " + shell_join(words);
  };
  Listing out;
  out.add("#!/bin/sh\n# Exits 1 while the fault is there, 0 when it is gone, and 2 when it could not try.");
  out.add("{0}=${{{0}:-{1}}}", variable.name, shell_quote(variable.fallback));
  out.add("case ${0} in [!/]*/*) {0}=$PWD/${0} ;; esac", variable.name);
  out.add("cd \"$(dirname \"$0\")\" || exit 2");
  out.add("work=$(mktemp -d) || exit 2\ntrap 'rm -rf \"$work\"' EXIT\ntrap 'exit 2' HUP INT TERM\nlog=$work/log");
  out.add("{}export LC_ALL=C TMPDIR=\"$work\"", carried_variables(settings));
  out.add(kernel.is_native() ? native_attempt(request.symptom, variable.name, program.name)
                             : python_attempt(*kernel.descriptor));
  if (request.control != nullptr) {
    out.add("if [ \"$1\" != --no-control ]; then\n  printf '%s\\n' {}\n  {} 2>&1\n  echo \"exit status $?\"\nfi",
            heading("== control", *request.control), attempt(program.control_words));
  }
  out.add("printf '%s\\n' {}\n{} >\"$log\" 2>&1\nstatus=$?", heading(kFaultHeading, request.fault),
          attempt(program.fault_words));
  out.add("cat \"$log\"\necho \"exit status $status\"");
  out.add("if [ \"$status\" -eq 0 ] && {}; then exit 0; fi", log_has_line(kPassLine));
  out.add("if {}; then exit 1; fi\nexit 2", test_for_fault(request.symptom, kernel.is_native()));
  return out.text();
}

std::string write_no_program_script(const std::string& reason) {
  return fmt::format("#!/bin/sh\nprintf '%s\\n' {}\nexit 2\n", shell_quote("There is no program to run: " + reason));
}

ScriptRun run_script(const fs::path& folder, const Environment& environment, bool only_fault, double timeout) {
  // A script that is killed, by Ctrl-C or at its time limit, cannot remove its own folder.
  const TemporaryFolder scratch;
  Command command{{"/bin/sh", (folder / "run.sh").string()}, environment, folder};
  command.environment["TMPDIR"] = scratch.path().string();
  if (only_fault) {
    command.words.emplace_back("--no-control");
  }
  const auto [ending, output] = run_command(command, timeout);
  ScriptRun run;
  if (!ending.timed_out && ending.signal == 0) {
    run.status = std::min(ending.exit_code, 2);
  }
  std::string of_fault = output;
  if (output.starts_with("== control")) {
    const auto split_at = std::min(output.find(fmt::format("\n{}", kFaultHeading)), output.size());
    const auto of_control = output.substr(0, split_at);
    of_fault = output.substr(split_at);
    run.control_passed = of_control.ends_with("exit status 0") && has_line(of_control, kPassLine);
    run.output = kept_output(of_control) + "\n";
  }
  run.reached_verdict = has_line(of_fault, kPassLine) || has_line(of_fault, kFailLine);
  run.output += kept_output(of_fault);
  if (ending.timed_out) {
    run.output += fmt::format("\nStopped after {:.0f} seconds.", timeout);
  }
  return run;
}

}  // namespace kassay
