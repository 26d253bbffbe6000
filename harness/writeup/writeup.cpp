#include "harness/writeup/writeup.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>

#include "harness/repro/cross_checks.h"
#include "harness/repro/drafting.h"
#include "harness/repro/paths.h"
#include "harness/support/error.h"
#include "harness/support/hash.h"
#include "harness/support/text.h"
#include "harness/sweep/test_files.h"
#include "references/suggest.h"

namespace kassay {
namespace {

// Of one signature's time. The rest is for running its program and for cross-checks.
constexpr double kShrinkingShare = 0.7;

std::string folder_name_of(const ReproReport& report) {
  static const RE2 kOther("[^A-Za-z0-9_]+", RE2::Latin1);
  auto words = report.suite + " " + report.signature;
  RE2::GlobalReplace(&words, kOther, " ");
  words = replace_all(std::string(trimmed(words.substr(0, 60))), " ", "-");
  return words + "-" + Hasher().add(report.suite).add(report.signature).digest().substr(0, 6);
}

// The smallest problem to start from. A fault that is always there makes a better repro than one that comes and goes.
std::optional<VariantResult> starting_point(const RecordedFault& recorded, const SuitePtr& suite) {
  std::optional<VariantResult> best;
  std::pair<bool, std::int64_t> least;
  for (const auto& failure : recorded.failures) {
    if (const auto variant = variant_at(suite, failure.params)) {
      const std::pair size(failure.verdict == Verdict::kFlaky, resolve(*variant).image_bytes);
      if (!best || size < least) {
        best = failure;
        least = size;
      }
    }
  }
  return best;
}

void describe_environment(ReproReport& report, const RecordedFault& recorded, const CompilerInfo& compiler,
                          const std::string& revision) {
  const auto add = [&](const std::string& name, const std::string& value) {
    if (!value.empty()) {
      report.environment.emplace_back(name, without_paths(value));
    }
  };
  add("Compiler", compiler.version);
  add("Revision", revision);
  for (const auto& [name, version] : compiler.versions) {
    add(name, version);
  }
  const bool ran_on_cpu = recorded.failures.front().device == "cpu" || report.toolchain == host_descriptor().name;
  for (const auto& device : recorded.devices) {
    if (device.name != "cpu" && !ran_on_cpu) {
      add("GPU", fmt::format("{} ({}), driver {}", device.name, device.arch, device.driver));
    }
  }
  add("System", recorded.system);
}

void describe_runs(ReproReport& report, const Draft& draft, const Reduction& reduction, const std::string& compiler) {
  report.bad_run = ReproRun{compiler, draft.bad.status, draft.bad.output};
  if (draft.good) {
    report.good_run = ReproRun{reduction.compiler->description, draft.good->status, draft.good->output};
  }
  if (report.versions.empty()) {
    report.versions.push_back({compiler, std::string(name_of(report.verdict)), report.signature});
    if (draft.good && draft.good->status == 0) {
      report.versions.push_back({report.good_run->compiler, is_compile_failure(report.verdict) ? "compiled" : "pass"});
    }
  }
  report.confirmed = draft.shows_fault();
  report.control = reduction.control ? reduction.control->description : "";
  report.control_passed = draft.bad.control_passed;
  if (draft.bad.status == 0) {
    report.trouble = "it was run, and did not show the fault";
  } else if (!report.confirmed) {
    report.trouble = "it could not be run where it was written";
  }
}

void describe_program(ReproReport& report, const Program& program, const Reduction& reduction) {
  report.params = reduction.fault.candidate.params;
  report.exact = program.exact;
  report.program_name = program.name;
  report.program = program.files.at(program.name);
  report.script = program.files.at("run.sh");
  for (const auto& [name, contents] : program.files) {
    if (name != program.name && name != "run.sh") {
      report.other_files.push_back(name);
    }
  }
  for (const auto* notes : {&reduction.notes, &program.notes}) {
    std::ranges::transform(*notes, std::back_inserter(report.notes), without_paths);
  }
  if (!reduction.has_control_on_same_problem() && report.params != report.found_at) {
    report.notes.emplace_back(
        "Nothing is known to pass on this very problem, so check that the kernel supports the smaller sizes.");
  }
}

std::string compiler_title(const ReadyCompiler& compiler, const CompilerInfo& info) {
  if (!compiler.name.empty()) {
    return compiler.name;
  }
  return info.version.empty() ? "the compiler" : without_paths(info.version);
}

struct WrittenRepro {
  ReproReport report;
  ReproFiles files;

  [[nodiscard]] bool blames_kernel() const {
    return std::ranges::any_of(report.cross_checks, &CrossCheck::blames_kernel);
  }
};

void make_repro(Session& session, RecordedFault& recorded, ReproReport& report, double seconds) {
  const auto deadline = deadline_after(seconds);
  const auto shrinking_deadline = deadline_after(seconds * kShrinkingShare);
  const auto bad = recorded.bad();
  const auto suite = std::make_shared<const Suite>(load_recorded_suite(recorded.suite_file, report.suite, bad.options));
  if (!suite->kernel.adapter.empty()) {
    throw std::runtime_error(
        "programs are written only for the built-in toolchains, and this suite has its own adapter");
  }
  const ToolchainDescriptor& toolchain = *suite->kernel.descriptor;
  report.form = issue_form_of(toolchain);
  const auto start = starting_point(recorded, suite);
  if (!start) {
    throw std::runtime_error("the suite has changed, and no longer has a variant that failed");
  }
  std::swap(recorded.failures.front(), *std::ranges::find(recorded.failures, start->id, &VariantResult::id));
  report.verdict = recorded.report.verdict = start->verdict;
  report.found_at = start->params;

  std::optional<ReadyCompiler> good;
  try {
    if (recorded.good) {
      good = recorded.good();
    }
  } catch (const std::exception& error) {
    report.notes.push_back("The good compiler could not be used: " + without_paths(error.what()));
  }
  VariantTester tester(session, *start, shrinking_deadline);
  if (is_miscomputation(start->verdict) && start->output.empty()) {
    tester.choose_input_kind({suite, {start->params}}, bad.options);
  }
  Reducer reducer(recorded, bad, tester);
  const auto reduction = reducer.reduce({suite, {start->params}}, good);
  const auto& latest = reduction.seen ? reduction.seen->variants.front() : *start;
  const auto& compiler =
      reduction.seen && !reduction.seen->compilers.empty() ? reduction.seen->compilers.front() : recorded.compiler;
  report.symptom = without_paths(latest.detail);
  report.params = reduction.fault.candidate.params;
  report.environment.clear();
  describe_environment(report, recorded, compiler, bad.name);

  const auto write_up = [&](const Reduction& chosen) {
    WrittenRepro written{.report = report};
    Drafter drafter(recorded, chosen, bad.options, reducer, tester);
    const auto draft = drafter.best_draft();
    written.files = draft.program.files;
    describe_program(written.report, draft.program, chosen);
    describe_runs(written.report, draft, chosen, compiler_title(bad, compiler));
    written.report.spares_gpu =
        is_compile_failure(report.verdict) && toolchain.language != Language::kHostCpp && !draft.program.needs_gpu;
    if (written.report.confirmed) {
      const TemporaryFolder folder;
      write_repro_files(written.files, folder.path());
      written.report.cross_checks =
          run_cross_checks({.folder = folder.path(),
                            .toolchain = &toolchain,
                            .symptom = drafter.symptom(),
                            .flaky = report.verdict == Verdict::kFlaky,
                            .on_gpu = draft.program.needs_gpu,
                            .environment = script_environment(toolchain, bad.options.settings),
                            .timeout = drafter.script_timeout(),
                            .deadline = deadline});
    }
    return written;
  };
  WrittenRepro written = write_up(reduction);
  // A control can pass by luck at a size that the kernel does not support.
  if (written.blames_kernel() && written.report.params != report.found_at) {
    Reduction unshrunk = reduction;
    unshrunk.fault.candidate = {start->params};
    unshrunk.notes = {"The case is as it was found: at smaller sizes, the kernel itself has a fault."};
    if (WrittenRepro whole = write_up(unshrunk); whole.report.confirmed && !whole.blames_kernel()) {
      written = std::move(whole);
    }
  }
  write_repro_files(written.files, report.folder);
  report = std::move(written.report);
  if (toolchain.language == Language::kCudaCpp && contains(compiler.version, "NVRTC")) {
    report.notes.emplace_back("The fault was found with NVRTC; this program is built by nvcc.");
  }
}

// Whatever goes wrong, the folder says what is known.
ReproReport attempt_repro(Session& session, RecordedFault& recorded, const fs::path& out, double seconds) {
  ReproReport report = recorded.report;
  const auto& failure = recorded.failures.front();
  report.folder = out / folder_name_of(report);
  report.verdict = failure.verdict;
  report.symptom = without_paths(failure.detail);
  report.found_at = report.params = failure.params;
  describe_environment(report, recorded, recorded.compiler, "");
  try {
    make_repro(session, recorded, report, seconds);
  } catch (const std::exception& error) {
    report.confirmed = false;
    report.trouble = without_paths(error.what());
    if (report.program_name.empty()) {
      write_repro_files({{"run.sh", write_no_program_script(report.trouble)}}, report.folder);
    }
  }
  return report;
}

void keep_signatures(std::vector<RecordedFault>& faults, const std::vector<std::string>& wanted) {
  std::vector<std::string> known;
  known.reserve(faults.size());
  for (const auto& recorded : faults) {
    known.push_back(recorded.report.signature);
  }
  std::erase_if(faults, [&](const RecordedFault& recorded) {
    return std::ranges::count(wanted, recorded.report.signature) == 0;
  });
  if (faults.empty()) {
    throw UsageError(unknown_name("signature", wanted.front(), known));
  }
}

}  // namespace

IssueForm issue_form_of(const ToolchainDescriptor& toolchain) {
  IssueForm form{.title_prefix = toolchain.repro.value("title_prefix", "")};
  for (const auto& section : toolchain.repro.value("issue_form", Json::array())) {
    form.sections.push_back({section.at("heading"), section.at("parts")});
  }
  return form;
}

void make_repros(Session& session, const fs::path& source, const ReproOptions& options,
                 const std::function<void(const ReproReport&)>& on_repro) {
  const auto start = Clock::now();
  auto faults = read_recorded_faults(source, options);
  if (!options.signatures.empty()) {
    keep_signatures(faults, options.signatures);
  }
  for (std::size_t i = 0; i < faults.size(); ++i) {
    if (options.on_progress) {
      options.on_progress(fmt::format("[{}/{}] {}: {}", i + 1, faults.size(), faults[i].report.suite,
                                      printable(faults[i].report.signature)));
    }
    const double left = std::max(options.budget_seconds - seconds_since(start), 0.0);
    on_repro(attempt_repro(session, faults[i], options.out, left / static_cast<double>(faults.size() - i)));
  }
}

}  // namespace kassay
