#include "harness/reduce/source_tester.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "harness/inputs/further_draws.h"
#include "harness/repro/compilers.h"
#include "harness/repro/numbers.h"
#include "harness/suite/npy.h"
#include "harness/support/hash.h"
#include "harness/support/text.h"
#include "harness/sweep/user_functions.h"

namespace kassay {
namespace {

// Every float of 16 bits or more holds the whole numbers up to this.
constexpr double kMostExact = 256;

VariantResult on_any_inputs(VariantResult finding) {
  finding.input_kind.clear();
  return finding;
}

bool keeps_axes(const Control& control) { return control.changes.empty(); }

std::string output_to_check(const Invocation& invocation, const VariantResult& finding) {
  const auto outputs = checked_args(invocation);
  const auto at_fault =
      std::ranges::find_if(outputs, [&](const Arg* arg) { return finding.signature.starts_with(arg->name() + ":"); });
  return (at_fault == outputs.end() ? outputs.front() : *at_fault)->name();
}

void check_only(const std::string& output, Suite& suite) {
  std::erase_if(suite.args, [&](const ArgSpec& arg) { return arg.returned && arg.name != output; });
  for (auto& arg : suite.args) {
    if (arg.is_checked() && arg.name != output) {
      arg.role = arg.role == Role::kOut ? Role::kScratch : Role::kClobbered;
      arg.defined.reset();
      arg.accept.reset();
    }
  }
}

// Half of the digits of the narrowest float that the kernel is given.
double share_for_rounding(const Invocation& invocation) {
  int digits = info_of(DType::kF64).format.digits;
  for (const auto& arg : invocation.args) {
    if (arg.is_tensor() && is_float(arg.dtype)) {
      digits = std::min(digits, info_of(arg.dtype).format.digits);
    }
  }
  return std::exp2(-digits / 2.0);
}

ValuePtr any_value() {
  Value value = *real_constant(0);
  value.errors = Array<double>(1, kInfinity);
  return share(std::move(value));
}

void set_answer(Suite& suite, const std::string& output, const ValuePtr& answer) {
  suite.answers = {{output, answer}};
  suite.hash = Hasher().add(suite.hash).add(to_npy(*answer, answer->dtype)).digest();
}

}  // namespace

fs::path source_file_of(const Suite& suite) {
  return suite.kernel.call ? suite.kernel.call->file : fs::path(suite.kernel.source);
}

SourceTester::SourceTester(const Reduction& reduction, const SweepOptions& bad, const VariantTester& tester,
                           fs::path folder)
    : fault_(reduction.fault),
      original_(resolve(*tester.variant_of(reduction.fault))),
      finding_(tester.finding()),
      options_(bad),
      tester_(tester.session(), on_any_inputs(tester.finding()), tester.deadline()),
      folder_(std::move(folder)),
      base_(*reduction.fault.suite),
      controls_(reduction.required_controls) {
  base_.reference.clear();
  base_.reference_function.reset();
  if (fails_to_compile(finding_)) {
    for (auto& arg : base_.args) {
      arg.defined.reset();
    }
    // A DSL's whole compile costs many times what the assertion does. The program is tried on the good compiler later.
    if (finding_.verdict == Verdict::kCompileAssert && !base_.kernel.is_native() && base_.kernel.adapter.empty()) {
      std::erase_if(controls_, [](const Control& control) { return control.compiler.has_value(); });
    }
    return;
  }
  std::erase_if(controls_, [](const Control& control) { return !control.same_problem; });
  if (controls_.empty()) {
    throw std::runtime_error(
        "nothing passes on the same problem, so nothing could say what a smaller kernel should do");
  }
  std::ranges::stable_partition(controls_, keeps_axes);
  output_ = output_to_check(original_, finding_);
  if (std::ranges::find(base_.args, output_, &ArgSpec::name)->accept) {
    throw std::runtime_error("its output has several right answers");
  }
  check_only(output_, base_);
  // The inputs will be fixed, so these differ only in their poison: NaN, small numbers and huge ones.
  base_.inputs = {InputKind::kExact, InputKind::kShifted, InputKind::kNegative};
}

// Each has a file and a name of its own, so that no worker or cache takes it for another.
std::shared_ptr<Suite> SourceTester::suite_of(const SourceCandidate& candidate) const {
  auto suite = std::make_shared<Suite>(base_);
  suite->hash = Hasher().add(base_.hash).add(candidate.text).add(dump_json(candidate.args)).digest();
  suite->name += suite->hash;
  const fs::path file = folder_ / ("kernel_" + hash_text(candidate.text) + source_file_of(base_).extension().string());
  if (!fs::exists(file)) {
    write_file(file, candidate.text);
  }
  suite->kernel.source = file;
  if (suite->kernel.call) {
    suite->kernel.call->file = file;
    suite->kernel.call->sources = {file};
  }
  // A hidden arg is not passed, and other args' expressions can still name it.
  for (auto& arg : suite->args) {
    if (!arg.returned && std::ranges::count(candidate.args, arg.name) == 0) {
      arg.role = Role::kHidden;
    }
  }
  return suite;
}

SweepOptions SourceTester::options_of(const Control& control) const {
  SweepOptions options = control.compiler ? control.compiler->options : options_;
  options.settings.timeout = options_.settings.timeout;
  options.settings.inputs.clear();
  options.further_draws = false;
  return options;
}

// Refuses those whose result `judge` does not take.
void SourceTester::sweep(Entries& entries, const Control& control, const SweepOptions& options, const Judge& judge) {
  std::vector<Entry*> left;
  std::vector<EditedVariant> edits;
  for (auto& entry : entries) {
    if (Clock::now() > tester_.deadline()) {
      entry.suite = nullptr;
    }
    if (entry.suite) {
      left.push_back(&entry);
      edits.push_back(control.applied_to({entry.suite, fault_.candidate, fault_.added_flags}));
    }
  }
  auto results = edits.empty() ? RunResults{} : tester_.run(edits, options);
  for (std::size_t i = 0; i < left.size(); ++i) {
    if (!judge(*left[i], results.variants[i])) {
      left[i]->suite = nullptr;
    }
  }
}

// No bound can be derived for a kernel that has no reference, so this one is far wider than rounding.
ValuePtr SourceTester::with_rounding_allowed(Value answer) const {
  if (answer.is_real()) {
    double largest = 0;
    for (const double element : answer.reals) {
      largest = std::max(largest, std::isfinite(element) ? std::abs(element) : 0);
    }
    answer.errors = Array<double>(answer.size(), share_for_rounding(original_) * (largest > 0 ? largest : 1));
  }
  return share(std::move(answer));
}

void SourceTester::take_answers(Entries& entries) {
  const TemporaryFolder out;
  SweepOptions options = options_of(controls_.front());
  options.out = out.path();
  options.dump = Keep::kEverything;
  options.keep_code = Keep::kNothing;
  options.settings.inputs = {"exact"};
  options.settings.launches = 1;
  sweep(entries, controls_.front(), options, [&](Entry& entry, const VariantResult& result) {
    const auto dump = read_file_if_present(out.path() / result.artifacts / ("output." + output_ + ".npy"));
    if (!dump || !tester_.is_fine(result)) {
      return false;
    }
    entry.suite = std::make_shared<Suite>(*entry.suite);
    set_answer(*entry.suite, output_, with_rounding_allowed(parse_npy(*dump)));
    return true;
  });
}

std::vector<std::optional<AcceptedSource>> SourceTester::test(const std::vector<SourceCandidate>& candidates) {
  Entries entries;
  for (const auto& candidate : candidates) {
    entries.push_back({suite_of(candidate)});
  }
  if (!output_.empty() && !wrong_hash_) {
    take_answers(entries);
  }
  const Control unchanged{.added_flags = fault_.added_flags};
  sweep(entries, unchanged, options_of(unchanged), [&](Entry& entry, VariantResult& result) {
    entry.result = std::move(result);
    return tester_.shows_fault(entry.result) && entry.result.verdict == finding_.verdict &&
           (!wrong_hash_ || wrong_hash_ == entry.result.output_hash);
  });
  // The first runs again too: now with each poison, fences and contention, and against its own answer.
  for (const auto& control : controls_) {
    sweep(entries, control, options_of(control),
          [&](Entry& /*entry*/, const VariantResult& result) { return tester_.is_fine(result); });
  }
  std::vector<std::optional<AcceptedSource>> accepted(entries.size());
  for (std::size_t i = 0; i < entries.size(); ++i) {
    if (entries[i].suite) {
      accepted[i] = {entries[i].suite, entries[i].result};
    }
  }
  return accepted;
}

// A draw would be narrowed to suit the reference, which is gone.
void SourceTester::fix_inputs(bool patterned) {
  is_patterned_ = patterned;
  EditedVariant edited = fault_;
  if (patterned) {
    edited.inputs = patterned_inputs(original_);
  }
  const auto functions = tester_.session().functions(options_);
  const DrawnCase drawn =
      draw_numbered_case(resolve(*tester_.variant_of(edited)), parse_input_kind(finding_.input_kind),
                         patterned ? 0 : finding_.input_draw, options_.settings.seed, functions->caller());
  for (auto& arg : base_.args) {
    if (const auto input = drawn.inputs.find(arg.name); input != drawn.inputs.end()) {
      const auto bytes = to_npy(*input->second, input->second->dtype);
      arg.file = folder_ / (hash_text(bytes) + ".npy");
      write_file(arg.file, bytes);
      arg.fill = arg.value = std::nullopt;
      arg.value_function.reset();
      arg.example.clear();
      base_.hash = Hasher().add(base_.hash).add(arg.file.string()).digest();
    }
  }
  set_answer(base_, output_, any_value());
}

// Each becomes one more control, if the compiler has it.
void SourceTester::add_sanitizers(const AcceptedSource& whole) {
  Control memory = controls_.front();
  Control uninitialised = memory;
  for (const char* flag :
       {"-O0", "-fsanitize=address,undefined", "-fsanitize-undefined-trap-on-error", "-D_GLIBCXX_ASSERTIONS"}) {
    memory.added_flags.emplace_back(flag);
  }
  for (const char* flag : {"-O0", "-Werror=uninitialized", "-Werror=return-type", "-ftrivial-auto-var-init=pattern"}) {
    uninitialised.added_flags.emplace_back(flag);
  }
  // ASan's library must be loaded before the worker that opens the kernel.
  memory.compiler = ReadyCompiler{options_of(memory)};
  RunSettings& settings = memory.compiler->options.settings;
  const Command ask{{compiler_variable(host_descriptor(), settings).path, "-print-file-name=libasan.so"}};
  settings.environment["LD_PRELOAD"] = first_line(run_command(ask, kStartupSeconds).output);
  settings.environment["ASAN_OPTIONS"] = "detect_leaks=0:symbolize=0";

  for (const Control& check : {uninitialised, memory}) {
    Entries entries{{std::make_shared<Suite>(*whole.suite)}};
    sweep(entries, check, options_of(check), [&](Entry& /*entry*/, const VariantResult& result) {
      if (tester_.is_fine(result)) {
        controls_.push_back(check);
      } else if (is_finding(result.verdict) && !fails_to_compile(result)) {
        throw std::runtime_error("the kernel fails under a sanitizer: " + first_line(result.detail));
      }
      return true;
    });
  }
}

AcceptedSource SourceTester::start(const SourceCandidate& whole) {
  const auto began = Clock::now();
  std::optional<AcceptedSource> accepted;
  const auto& kinds = fault_.suite->inputs;
  if (!output_.empty() && (kinds.empty() || std::ranges::count(kinds, InputKind::kExact) > 0)) {
    fix_inputs(true);
    accepted = test({whole}).front();
  }
  if (!accepted) {
    if (!output_.empty()) {
      fix_inputs(false);
    }
    accepted = test({whole}).front();
  }
  if (!accepted) {
    throw std::runtime_error(has_time() ? "even with all of it, the fault could not be told from its controls"
                                        : "the time ran out");
  }
  // A smaller kernel may rightly depend on an axis, so other axis values vouch only for steps that change no result.
  if (!output_.empty() && !keeps_axes(controls_.front())) {
    base_.answers = accepted->suite->answers;
    base_.hash = accepted->suite->hash;
    wrong_hash_ = accepted->result.output_hash;
  }
  if (base_.kernel.is_native()) {
    // Many candidates loop for ever.
    options_.settings.timeout = std::min(options_.settings.timeout, 1 + seconds_since(began));
  }
  if (!output_.empty() && base_.kernel.descriptor->language == Language::kHostCpp) {
    add_sanitizers(*accepted);
  }
  return *accepted;
}

SuitePtr SourceTester::suite_for_program(const AcceptedSource& source) const {
  auto suite = std::make_shared<Suite>(*source.suite);
  suite->name = base_.name;
  // Small whole numbers that came of small whole numbers were not rounded, and read better than ranges.
  const auto is_whole = [](double number) { return number == std::trunc(number) && std::abs(number) <= kMostExact; };
  if (is_patterned_ && std::ranges::all_of(suite->answers.at(output_)->reals, is_whole)) {
    Value exact = *suite->answers.at(output_);
    exact.errors.clear();
    set_answer(*suite, output_, share(std::move(exact)));
  }
  return suite;
}

}  // namespace kassay
