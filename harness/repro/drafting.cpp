#include "harness/repro/drafting.h"

#include <fmt/format.h>

#include <algorithm>

#include "harness/support/text.h"
#include "harness/sweep/user_functions.h"

namespace kassay {
namespace {

constexpr std::int64_t kMostSimplifiedValues = 256;
constexpr std::int64_t kMostLaunches = 200;
// A C++ program gives each launch new buffers.
constexpr std::int64_t kMostLoopBytes = std::int64_t{1} << 30;

std::string arch_of(const Subject& subject, const Suite& suite, const RunSettings& settings) {
  for (const auto& arch : {settings.arch, suite.kernel.arch}) {
    if (!arch.empty()) {
      return arch;
    }
  }
  const auto device =
      std::ranges::find_if(subject.devices, [](const DeviceInfo& each) { return each.arch.starts_with("sm_"); });
  return device == subject.devices.end() ? "sm_90a" : device->arch;
}

// A control that passes also shows that the program's own reference is right.
int merit_of(const Draft& draft) {
  const bool control_holds = !draft.has_control || draft.bad.control_passed;
  return !draft.shows_fault() ? 0 : control_holds && (!draft.good || draft.good->status == 0) ? 2 : 1;
}

}  // namespace

Drafter::Drafter(const Subject& subject, const Reduction& reduction, const SweepOptions& bad, Reducer& reducer,
                 Prober& prober)
    : subject_(subject),
      reduction_(reduction),
      bad_(bad),
      reducer_(reducer),
      prober_(prober),
      symptom_(symptom_of(reduction.seen ? reduction.seen->variants.front() : subject.failures.front(),
                          bad.settings.timeout)),
      invocation_(resolve(*prober.variant_of(reduction.fault))),
      functions_(Session().functions(bad)) {}

// A suite that limits its kinds of input has a kernel that is not meant for the others.
bool Drafter::may_choose_inputs() const {
  const auto& kinds = reduction_.fault.suite->inputs;
  return kinds.empty() || std::ranges::count(kinds, InputKind::kExact) > 0;
}

int Drafter::many_launches() const {
  const auto fitting = kMostLoopBytes / std::max<std::int64_t>(invocation_.image_bytes, 1);
  return symptom_.launches()
             ? static_cast<int>(std::max<std::int64_t>(std::min(fitting, kMostLaunches), bad_.settings.launches))
             : 1;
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
  const auto drawn = case_of(reduction_.fault, {}, false);
  Tensors inputs;
  std::int64_t count = 0;
  for (const auto& arg : invocation_.args) {
    if (drawn && is_drawn(arg) && arg.min.value_or(1) <= 1 && arg.max.value_or(1) >= 1) {
      inputs[arg.name()] = drawn->trial->inputs.at(arg.name());
      count += inputs[arg.name()]->size();
    }
  }
  if (!reduction_.probed || count == 0 || count > kMostSimplifiedValues) {
    return std::nullopt;
  }
  return reducer_.simplify(reduction_, inputs);
}

std::optional<Case> Drafter::case_of(Specimen specimen, const Tensors& inputs, bool patterned) const {
  const auto plain = resolve(*prober_.variant_of(specimen));
  const bool is_same_problem = plain.data_key() == invocation_.data_key() || !specimen.added_flags.empty();
  specimen.inputs = patterned && symptom_.launches() ? patterned_inputs(plain) : is_same_problem ? inputs : Tensors{};
  Case made{.invocation = resolve(*prober_.variant_of(specimen), bad_.settings.target)};
  // Given inputs replace the limits, by which a pattern is recognised again.
  for (std::size_t i = 0; i < plain.args.size(); ++i) {
    made.invocation.args[i].min = plain.args[i].min;
    made.invocation.args[i].max = plain.args[i].max;
  }
  if (!symptom_.launches()) {
    return made;
  }
  const auto& kind = (reduction_.seen ? reduction_.seen->variants.front() : subject_.failures.front()).input_kind;
  const auto kinds = input_kinds(made.invocation, {});
  const auto chosen = !kind.empty() && !(patterned && std::ranges::count(kinds, InputKind::kExact) > 0)
                          ? parse_input_kind(kind)
                          : kinds.at(0);
  try {
    made.trial = draw_case(made.invocation, chosen, bad_.settings.seed, functions_->caller());
  } catch (const UndefinedReference&) {
    return std::nullopt;
  }
  return made;
}

std::optional<Draft> Drafter::write(Inputs source, const Style& style) {
  const auto inputs = inputs_of(source);
  auto fault = inputs ? case_of(reduction_.fault, *inputs, source == Inputs::kPattern) : std::nullopt;
  if (!fault) {
    return std::nullopt;
  }
  std::optional<Case> control;
  if (reduction_.control) {
    control = case_of(reduction_.control->applied_to(reduction_.fault), *inputs, source == Inputs::kPattern);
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
  const Suite& suite = *reduction_.fault.suite;
  const ProgramRequest request{*fault,
                               control ? &*control : nullptr,
                               symptom_,
                               style,
                               fmt::format("{}: {}", suite.name, subject_.report.signature),
                               arch_of(subject_, suite, bad_.settings),
                               script_environment(suite.kernel.toolchain, bad_.settings)};
  Draft draft{.program = suite.kernel.is_native() ? write_cpp_program(request) : write_python_program(request),
              .has_control = control.has_value()};
  draft.program.files["run.sh"] = write_run_script(request, draft.program, bad_.settings);
  return draft;
}

void Drafter::run(Draft& draft) const {
  const TemporaryFolder folder;
  write_repro_files(draft.program.files, folder.path());
  const auto& toolchain = reduction_.fault.suite->kernel.toolchain;
  draft.bad = run_script(folder.path(), script_environment(toolchain, bad_.settings), false, script_timeout());
  if (draft.shows_fault() && reduction_.compiler) {
    const auto& good = reduction_.compiler->compiler->options.settings;
    draft.good = run_script(folder.path(), script_environment(toolchain, good), true, script_timeout());
  }
}

Draft Drafter::best_draft() {
  const int launches = subject_.report.verdict == Verdict::kFlaky ? many_launches() : 1;
  const bool computed = symptom_.compares() && (reduction_.control || reduction_.compiler);
  const std::vector<std::pair<Inputs, Style>> ladder{
      {Inputs::kPattern, {.computed = computed, .launches = launches}},
      {Inputs::kPattern, {.launches = launches}},
      {Inputs::kSimplified, {.launches = launches}},
      {Inputs::kDrawn, {.faithful = true, .launches = launches}},
      {Inputs::kDrawn, {.faithful = true, .launches = many_launches()}},
      {Inputs::kDrawn, {.faithful = true, .copied = true, .launches = many_launches()}},
  };
  std::optional<Draft> best;
  std::vector<ReproFiles> tried;
  bool pattern_passes = false;
  for (const auto& [source, style] : ladder) {
    auto draft = source == Inputs::kPattern && pattern_passes ? std::nullopt : write(source, style);
    if (!draft || std::ranges::count(tried, draft->program.files) > 0) {
      continue;
    }
    tried.push_back(draft->program.files);
    run(*draft);
    pattern_passes = draft->bad.status == 0;
    // Where nothing shows the fault, the one to hand over is the first with the very inputs that did.
    const bool is_fallback = source == Inputs::kDrawn && best && !best->is_drawn;
    draft->is_drawn = source == Inputs::kDrawn;
    const bool cannot_run = draft->is_drawn && draft->bad.status == 2 && !reduction_.probed;
    const bool may_mislead = style.computed && merit_of(*draft) == 1;
    if (!may_mislead && (!best || merit_of(*draft) > merit_of(*best) || (is_fallback && merit_of(*best) == 0))) {
      best = std::move(draft);
    }
    if ((best && merit_of(*best) == 2) || cannot_run) {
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
  }
  fs::permissions(folder / "run.sh", fs::perms::owner_exec | fs::perms::group_exec | fs::perms::others_exec,
                  fs::perm_options::add);
}

}  // namespace kassay
