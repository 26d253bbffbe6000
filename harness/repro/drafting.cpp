#include "harness/repro/drafting.h"

#include <fmt/format.h>
#include "harness/inputs/further_draws.h"

#include <algorithm>

#include "harness/inputs/packing.h"
#include "harness/support/text.h"
#include "harness/sweep/user_functions.h"

namespace kassay {
namespace {

constexpr std::int64_t kMostSimplifiedValues = 256;
constexpr std::int64_t kMostLaunches = 200;
// A C++ program gives each launch new buffers.
constexpr std::int64_t kMostLoopBytes = std::int64_t{1} << 30;

// From worst to best. A control that passes also shows that the program's own reference is right.
enum class Merit { kNoFault, kFault, kFaultAndControls };

Merit merit_of(const Draft& draft) {
  if (!draft.shows_fault()) {
    return Merit::kNoFault;
  }
  const bool control_holds = !draft.has_control || draft.bad.control_passed;
  const bool good_compiler_holds = !draft.good || draft.good->status == 0;
  return control_holds && good_compiler_holds ? Merit::kFaultAndControls : Merit::kFault;
}

// Where nothing shows the fault, the one to hand over is the first with the very inputs that did.
bool is_better(const Draft& draft, const Draft& than) {
  if (merit_of(than) == Merit::kNoFault && draft.is_drawn && !than.is_drawn) {
    return true;
  }
  return merit_of(draft) > merit_of(than);
}

}  // namespace

std::string arch_of(const RecordedFault& recorded, const Suite& suite, const RunSettings& settings) {
  for (const auto& arch : {settings.arch, suite.kernel.arch}) {
    if (!arch.empty()) {
      return arch;
    }
  }
  const auto device =
      std::ranges::find_if(recorded.devices, [](const DeviceInfo& each) { return each.arch.starts_with("sm_"); });
  return device == recorded.devices.end() ? "sm_90a" : device->arch;
}

Drafter::Drafter(const RecordedFault& recorded, const Reduction& reduction, const SweepOptions& bad, Reducer& reducer,
                 VariantTester& tester)
    : recorded_(recorded),
      reduction_(reduction),
      bad_(bad),
      reducer_(reducer),
      tester_(tester),
      symptom_(symptom_of(finding(), bad.settings.timeout)),
      invocation_(resolve(*tester.variant_of(reduction.fault))) {}

const VariantResult& Drafter::finding() const {
  return reduction_.seen ? reduction_.seen->variants.front() : recorded_.failures.front();
}

// A suite that limits its kinds of input has a kernel that is not meant for the others.
bool Drafter::may_choose_inputs() const {
  const auto& kinds = reduction_.fault.suite->inputs;
  return kinds.empty() || std::ranges::count(kinds, InputKind::kExact) > 0;
}

InputKind Drafter::input_kind_for(const Invocation& invocation, bool patterned) const {
  const auto kinds = input_kinds(invocation, {});
  const bool has_exact_pattern = patterned && std::ranges::count(kinds, InputKind::kExact) > 0;
  if (has_exact_pattern || finding().input_kind.empty()) {
    return kinds.at(0);
  }
  return parse_input_kind(finding().input_kind);
}

int Drafter::many_launches() const {
  if (!symptom_.launches()) {
    return 1;
  }
  const auto fitting = kMostLoopBytes / std::max<std::int64_t>(invocation_.image_bytes, 1);
  return std::max(static_cast<int>(std::min(fitting, kMostLaunches)), bad_.settings.launches);
}

std::optional<Tensors> Drafter::inputs_of(Inputs source) {
  if (source == Inputs::kDrawn || !symptom_.launches()) {
    return Tensors{};
  }
  if (!may_choose_inputs()) {
    return std::nullopt;
  }
  if (source == Inputs::kPattern) {
    return Tensors{};
  }
  const auto original = program_variant_of(reduction_.fault, {}, false);
  Tensors inputs;
  std::int64_t count = 0;
  for (const auto& arg : invocation_.args) {
    if (original && is_drawn(arg) && arg.min.value_or(1) <= 1 && arg.max.value_or(1) >= 1) {
      inputs[arg.name()] = original->drawn->inputs.at(arg.name());
      count += inputs[arg.name()]->size();
    }
  }
  if (!reduction_.seen_again || count == 0 || count > kMostSimplifiedValues) {
    return std::nullopt;
  }
  return reducer_.simplify(reduction_, inputs);
}

std::optional<ProgramVariant> Drafter::program_variant_of(EditedVariant edited, const Tensors& inputs,
                                                          bool patterned) const {
  const auto plain = resolve(*tester_.variant_of(edited));
  const bool is_same_problem = plain.data_key() == invocation_.data_key() || !edited.added_flags.empty();
  if (patterned && symptom_.launches()) {
    edited.inputs = patterned_inputs(plain);
  } else if (is_same_problem) {
    edited.inputs = inputs;
  }
  ProgramVariant made{.invocation = resolve(*tester_.variant_of(edited), bad_.settings.target)};
  made.invocation.set_architecture(arch_of(recorded_, *edited.suite, bad_.settings));
  // Given inputs replace the limits, by which a pattern is recognised again.
  for (std::size_t i = 0; i < plain.args.size(); ++i) {
    made.invocation.args[i].min = plain.args[i].min;
    made.invocation.args[i].max = plain.args[i].max;
  }
  if (symptom_.launches()) {
    const auto functions = tester_.session().functions(bad_);
    try {
      made.drawn = draw_numbered_case(made.invocation, input_kind_for(made.invocation, patterned),
                                      patterned ? 0 : finding().input_draw, bad_.settings.seed, functions->caller());
    } catch (const UndefinedReference&) {
      return std::nullopt;
    }
    restate_in_bytes(made.invocation, *made.drawn);
  }
  std::ranges::transform(made.invocation.args, made.invocation.args.begin(), &Arg::stored);
  return made;
}

std::optional<Drafter::Variants> Drafter::variants_with(Inputs source) {
  const auto inputs = inputs_of(source);
  if (!inputs) {
    return std::nullopt;
  }
  auto fault = program_variant_of(reduction_.fault, *inputs, source == Inputs::kPattern);
  if (!fault) {
    return std::nullopt;
  }
  std::optional<ProgramVariant> control;
  if (reduction_.control) {
    control = program_variant_of(reduction_.control->applied_to(reduction_.fault), *inputs, source == Inputs::kPattern);
    if (!control) {
      return std::nullopt;
    }
    control->label = reduction_.control->description;
    Json differing = reduction_.control->changes;
    for (const auto& item : differing.items()) {
      item.value() = reduction_.fault.candidate.params.at(item.key());
    }
    fault->label = describe_values(differing);
  }
  return Variants{std::move(*fault), std::move(control)};
}

Draft Drafter::write(const Variants& variants, const ProgramStyle& style) const {
  const Suite& suite = *reduction_.fault.suite;
  const ProgramRequest request{variants.fault,
                               variants.control ? &*variants.control : nullptr,
                               symptom_,
                               style,
                               fmt::format("{}: {}", suite.name, recorded_.report.signature),
                               arch_of(recorded_, suite, bad_.settings),
                               script_environment(*suite.kernel.descriptor, bad_.settings)};
  Draft draft{.program = suite.kernel.is_native() ? write_cpp_program(request) : write_python_program(request),
              .has_control = variants.control.has_value()};
  if (style.gains) {
    draft.program.notes.emplace_back(
        "The program checks weighted sums, which show a bias that can hide in the rounding of each element.");
  }
  draft.program.files["run.sh"] = write_run_script(request, draft.program, bad_.settings);
  return draft;
}

void Drafter::run(Draft& draft) const {
  const TemporaryFolder folder;
  write_repro_files(draft.program.files, folder.path());
  const auto& toolchain = *reduction_.fault.suite->kernel.descriptor;
  const auto environment = script_environment(toolchain, bad_.settings);
  draft.bad = run_script(folder.path(), environment, false, script_timeout());
  // The session's workers may hold the GPU's memory, or the one place on a GPU that takes a single process.
  if (draft.bad.status == 2 && draft.program.needs_gpu && tester_.session().end_workers()) {
    draft.bad = run_script(folder.path(), environment, false, script_timeout());
  }
  if (draft.shows_fault() && reduction_.compiler) {
    const auto& good = reduction_.compiler->compiler->options.settings;
    draft.good = run_script(folder.path(), script_environment(toolchain, good), true, script_timeout());
  }
}

std::vector<std::pair<Drafter::Inputs, ProgramStyle>> Drafter::attempts() const {
  // A first launch compiles or loads its kernels, which outlasts a late stream and runs other work in shared memory.
  const int fewest = symptom_.needs_late_inputs || symptom_.shared_poison ? 3 : 1;
  const int launches = recorded_.report.verdict == Verdict::kFlaky ? many_launches() : fewest;
  const bool has_packed = std::ranges::any_of(invocation_.args, is_packed, &Arg::dtype);
  const bool computed = symptom_.compares() && !has_packed && (reduction_.control || reduction_.compiler);
  return {
      {Inputs::kPattern, {.computed = computed, .launches = launches}},
      {Inputs::kPattern, {.launches = launches}},
      {Inputs::kSimplified, {.launches = launches}},
      {Inputs::kDrawn, {.faithful = true, .launches = launches}},
      {Inputs::kDrawn, {.faithful = true, .launches = launches, .gains = Bias::Line::kRow}},
      {Inputs::kDrawn, {.faithful = true, .launches = launches, .gains = Bias::Line::kColumn}},
      {Inputs::kDrawn, {.faithful = true, .launches = launches, .gains = Bias::Line::kWhole}},
      {Inputs::kDrawn, {.faithful = true, .launches = many_launches()}},
      {Inputs::kDrawn, {.faithful = true, .copied = true, .launches = many_launches()}},
  };
}

Draft Drafter::best_draft() {
  // A program that checked nothing would say that the fault is gone.
  const auto output = std::ranges::find(invocation_.args, symptom_.arg, &Arg::name);
  if (symptom_.kind == Symptom::Kind::kValues && output != invocation_.args.end() && output->spec->accept) {
    throw std::runtime_error(fmt::format(
        "only the suite's `accept` function can tell whether {} is right, and a program cannot call it", symptom_.arg));
  }
  std::optional<Draft> best;
  std::vector<ReproFiles> tried;
  bool pattern_passes = false;
  std::optional<Inputs> current_source;
  std::optional<Variants> variants;
  for (const auto& [source, style] : attempts()) {
    if (source == Inputs::kPattern && pattern_passes) {
      continue;
    }
    if (source != current_source) {
      current_source = source;
      variants = variants_with(source);
    }
    if (!variants) {
      continue;
    }
    Draft draft = write(*variants, style);
    if (std::ranges::count(tried, draft.program.files) > 0) {
      continue;
    }
    tried.push_back(draft.program.files);
    run(draft);
    draft.is_drawn = source == Inputs::kDrawn;
    pattern_passes = draft.bad.status == 0;
    const bool cannot_run = draft.is_drawn && draft.bad.status == 2 && !reduction_.seen_again;
    const bool may_mislead = style.computed && merit_of(draft) == Merit::kFault;
    if (!may_mislead && (!best || is_better(draft, *best))) {
      best = std::move(draft);
    }
    if ((best && merit_of(*best) == Merit::kFaultAndControls) || cannot_run) {
      break;
    }
  }
  if (!best) {
    throw std::runtime_error("the reference is undefined on every input that was drawn");
  }
  return std::move(*best);
}

void write_repro_files(const ReproFiles& files, const fs::path& folder) {
  for (const auto& [name, contents] : files) {
    write_file(folder / name, contents);
    if (name.ends_with(".sh")) {
      fs::permissions(folder / name, fs::perms::owner_exec | fs::perms::group_exec | fs::perms::others_exec,
                      fs::perm_options::add);
    }
  }
}

}  // namespace kassay
