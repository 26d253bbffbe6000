#include "harness/writeup/repro_writer.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>

#include "harness/reduce/reduce_source.h"
#include "harness/repro/cross_checks.h"
#include "harness/repro/drafting.h"
#include "harness/repro/paths.h"
#include "harness/support/text.h"

namespace kassay {
namespace {

// Of one signature's time. The rest is for running its program and for cross-checks.
constexpr double kShrinkingShare = 0.7;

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

bool blames_kernel(const WrittenRepro& written) {
  return std::ranges::any_of(written.report.cross_checks, &CrossCheck::blames_kernel);
}

class ReproWriter {
 public:
  ReproWriter(Session& session, const ReproSubject& subject, Clock::time_point shrinking_deadline,
              Clock::time_point deadline)
      : subject_(subject),
        toolchain_(*subject.variant.suite->kernel.descriptor),
        tester_(session, subject.recorded.failures.front(), shrinking_deadline),
        reducer_(subject.recorded, subject.bad, tester_),
        deadline_(deadline) {}

  Reduction shrink() { return reducer_.reduce(subject_.variant, subject_.good); }

  Reduction shrink_source(Reduction reduction) {
    std::ranges::copy(subject_.cures, std::back_inserter(reduction.required_controls));
    return reduce_source(std::move(reduction), subject_.bad.options, tester_);
  }

  WrittenRepro write(const Reduction& reduction, ReproReport report, const CompilerInfo& compiler) {
    Drafter drafter(subject_.recorded, reduction, subject_.bad.options, reducer_, tester_);
    const auto draft = drafter.best_draft();
    describe_program(report, draft.program, reduction);
    describe_runs(report, draft, reduction, compiler_title(subject_.bad, compiler));
    report.spares_gpu =
        is_compile_failure(report.verdict) && toolchain_.language != Language::kHostCpp && !draft.program.needs_gpu;
    if (report.confirmed) {
      const TemporaryFolder folder;
      write_repro_files(draft.program.files, folder.path());
      report.cross_checks =
          run_cross_checks({.folder = folder.path(),
                            .toolchain = &toolchain_,
                            .symptom = drafter.symptom(),
                            .may_race = report.verdict == Verdict::kFlaky ||
                                        (drafter.symptom().launches() &&
                                         RE2::PartialMatch(report.program, "thread|<future>|pragma omp")),
                            .on_gpu = draft.program.needs_gpu,
                            .environment = script_environment(toolchain_, subject_.bad.options.settings),
                            .timeout = drafter.script_timeout(),
                            .deadline = deadline_});
    }
    return {std::move(report), draft.program.files};
  }

 private:
  const ReproSubject& subject_;
  const ToolchainDescriptor& toolchain_;
  VariantTester tester_;
  Reducer reducer_;
  Clock::time_point deadline_;
};

}  // namespace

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

std::vector<CrossCheck> cross_check_as_found(Session& session, const ReproSubject& subject,
                                             Clock::time_point deadline) {
  try {
    ReproWriter writer(session, subject, deadline, deadline);
    return writer.write({.fault = subject.variant}, subject.recorded.report, {}).report.cross_checks;
  } catch (const std::runtime_error&) {
    return {};
  }
}

WrittenRepro write_repro(Session& session, const ReproSubject& subject, ReproReport report, double seconds) {
  const RecordedFault& recorded = subject.recorded;
  ReproWriter writer(session, subject, deadline_after(seconds * kShrinkingShare), deadline_after(seconds));
  Reduction resized = writer.shrink();
  const Reduction reduction = subject.keep_source ? resized : writer.shrink_source(resized);
  const auto& latest = reduction.seen ? reduction.seen->variants.front() : recorded.failures.front();
  const auto& compiler =
      reduction.seen && !reduction.seen->compilers.empty() ? reduction.seen->compilers.front() : recorded.compiler;
  report.symptom = without_paths(latest.detail);
  report.environment.clear();
  describe_environment(report, recorded, compiler, subject.bad.name);
  if (!subject.variant.suite->kernel.adapter.empty()) {
    report.trouble = "programs are written only for the built-in toolchains, and this suite has its own adapter";
    describe_source(report, reduction);
    return {std::move(report)};
  }

  WrittenRepro written = writer.write(reduction, report, compiler);
  const bool fails_on_good = written.report.good_run && written.report.good_run->status != 0;
  if (reduction.files && (!written.report.confirmed || fails_on_good || blames_kernel(written))) {
    resized.notes.emplace_back("The kernel's source is whole: a reduced one failed the checks of its program.");
    written = writer.write(resized, report, compiler);
  }
  // A control can pass by luck at a size that the kernel does not support.
  if (blames_kernel(written) && written.report.params != report.found_at) {
    Reduction unshrunk = resized;
    unshrunk.fault = subject.variant;
    unshrunk.notes = {"The case is as it was found: at smaller sizes, the kernel itself has a fault."};
    if (WrittenRepro whole = writer.write(unshrunk, report, compiler);
        whole.report.confirmed && !blames_kernel(whole)) {
      written = std::move(whole);
    }
  }
  if (subject.variant.suite->kernel.descriptor->language == Language::kCudaCpp && contains(compiler.version, "NVRTC")) {
    written.report.notes.emplace_back("The fault was found with NVRTC; this program is built by nvcc.");
  }
  written.files["interesting.sh"] = interestingness_script();
  return written;
}

}  // namespace kassay
