#include "harness/repro/reduction.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <thread>

#include "harness/repro/compilers.h"
#include "harness/support/text.h"

namespace kassay {
namespace {

// Of the controls on the same problem, and of those on another.
constexpr std::size_t kControlsTried = 3;

// How many candidates one sweep tries.
std::size_t batch_for(int jobs) {
  const std::size_t workers = jobs > 0 ? jobs : std::thread::hardware_concurrency();
  return std::max<std::size_t>(2, workers / 2);
}

// Without one of these, the kernel itself may be wrong.
std::ptrdiff_t behaviour_flags(const Variant& variant) {
  static const RE2 kFlags("wrapv|no-strict|fp-contract|fmad|no-fast-math|signed-char|-ftz|-prec-|std=");
  return std::ranges::count_if(resolve(variant).kernel.flags,
                               [](const std::string& flag) { return RE2::PartialMatch(flag, kFlags); });
}

std::vector<PossibleControl> worth_testing(const std::vector<PossibleControl>& choices) {
  std::vector<PossibleControl> chosen;
  std::map<std::pair<bool, bool>, std::size_t> taken;
  bool settled = false;
  for (const auto& choice : choices) {
    const std::size_t most = choice.seen ? 1 : kControlsTried;
    const bool has_room = ++taken[{choice.control.same_problem, choice.seen}] <= most;
    if (!choice.control.added_flags.empty() || (has_room && !settled)) {
      chosen.push_back(choice);
    }
    settled = settled || (choice.seen && choice.control.same_problem);
  }
  return chosen;
}

// Whether the very same variant passes when it is built in another way.
bool builds_otherwise(const Reduction& reduction) {
  return std::ranges::any_of(reduction.required_controls,
                             [](const Control& control) { return control.changes.empty(); });
}

bool divides(const Json& params, const std::string& divisor, const std::string& size) {
  const Json step = params.value(divisor, Json());
  const Json whole = params.value(size, Json());
  return step.is_number_integer() && whole.is_number_integer() && step > 0 &&
         whole.get<std::int64_t>() % step.get<std::int64_t>() == 0;
}

// A control with another tile says nothing of sizes that this tile does not divide. Where the sweep tried no such
// size, the kernel may not support one.
std::vector<std::pair<std::string, std::string>> divisions_to_keep(const Reduction& reduction,
                                                                   const RecordedFault& recorded,
                                                                   const std::set<std::string>& sizes) {
  std::vector<std::pair<std::string, std::string>> kept;
  if (!reduction.control || builds_otherwise(reduction)) {
    return kept;
  }
  for (const auto& change : reduction.control->changes.items()) {
    for (const auto& size : sizes) {
      const auto holds = [&](const VariantResult& result) { return divides(result.params, change.key(), size); };
      if (std::ranges::all_of(recorded.failures, holds) && std::ranges::all_of(recorded.others, holds)) {
        kept.emplace_back(change.key(), size);
      }
    }
  }
  return kept;
}

Tensors with_only_kept(const Tensors& inputs, const std::vector<bool>& kept) {
  Tensors simpler;
  std::size_t position = 0;
  for (const auto& [name, input] : inputs) {
    Value value = *input;
    for (std::int64_t i = 0; i < value.size(); ++i) {
      if (kept[position++]) {
        continue;
      }
      if (value.is_real()) {
        value.reals[i] = 1;
      } else {
        value.integers[i] = 1;
      }
    }
    simpler[name] = share(std::move(value));
  }
  return simpler;
}

}  // namespace

void Reducer::choose_control(Reduction& reduction) {
  const auto choices = worth_testing(possible_controls(recorded_, reduction.fault, tester_));
  if (tester_.has_time()) {
    std::vector<EditedVariant> edits{reduction.fault};
    for (const auto& choice : choices) {
      edits.push_back(choice.control.applied_to(reduction.fault));
    }
    auto run = tester_.run(edits, bad_.options);
    const auto& again = run.variants.front();
    reduction.seen_again = tester_.shows_fault(again);
    if (reduction.seen_again) {
      for (std::size_t i = 0; i < choices.size(); ++i) {
        const auto& control = choices[i].control;
        if (tester_.is_fine(run.variants[i + 1]) && (!reduction.control || !control.added_flags.empty())) {
          reduction.control = reduction.control.value_or(control);
          reduction.required_controls.push_back(control);
        }
      }
      reduction.seen = std::move(run);
      return;
    }
    reduction.notes.push_back(fmt::format("Nothing was shrunk: swept again here, the variant gave `{}`. {}",
                                          name_of(again.verdict), first_line(again.detail)));
  }
  if (const auto choice = std::ranges::find_if(choices, &PossibleControl::seen); choice != choices.end()) {
    reduction.control = choice->control;
  }
}

void Reducer::choose_compiler(Reduction& reduction, const std::optional<ReadyCompiler>& good) {
  auto other = good;
  const ToolchainDescriptor& toolchain = *reduction.fault.suite->kernel.descriptor;
  if (!other && !builds_otherwise(reduction) && toolchain.language == Language::kHostCpp) {
    if (const auto second = second_host_compiler(compiler_variable(toolchain, bad_.options.settings).path)) {
      other = ReadyCompiler{.options = bad_.options, .name = second->version};
      other->options.settings.compilers[toolchain.name] = second->path;
    }
  }
  if (!other) {
    return;
  }
  Control control{.compiler = other, .description = other->name};
  if (reduction.seen_again && tester_.has_time()) {
    const auto run = tester_.run({reduction.fault}, other->options);
    if (!tester_.is_fine(run.variants.front())) {
      if (good) {
        reduction.notes.push_back(fmt::format("The compiler that was taken to be good gave `{}`, so it is no control.",
                                              name_of(run.variants.front().verdict)));
      }
      return;
    }
    if (control.description.empty() && !run.compilers.empty()) {
      control.description = run.compilers.front().version;
    }
  } else if (!good) {
    return;
  }
  if (control.description.empty()) {
    control.description = "the good compiler";
  }
  reduction.compiler = control;
  reduction.required_controls.push_back(control);
}

// With no control on the same problem, nothing tells a fault from a misuse, so the kernel's own settings stay listed.
ShrinkSpace Reducer::space_of(const Reduction& reduction) const {
  const EditedVariant& fault = reduction.fault;
  const bool has_control = reduction.has_control_on_same_problem();
  ShrinkSpace space{.batch = batch_for(bad_.options.jobs)};
  std::set<std::string> of_problem;
  for (const auto& arg : fault.suite->args) {
    if (arg.shape) {
      of_problem.merge(arg.shape->expression().names());
    }
  }
  space.allows = [suite = fault.suite,
                  kept = divisions_to_keep(reduction, recorded_, of_problem)](const Candidate& to) {
    return std::ranges::all_of(kept, [&](const auto& pair) { return divides(to.params, pair.first, pair.second); }) &&
           variant_at(suite, to.params);
  };
  for (const auto& item : fault.candidate.params.items()) {
    if (reduction.control && reduction.control->changes.contains(item.key())) {
      continue;
    }
    if (of_problem.contains(item.key())) {
      space.axes.emplace_back(item.key(), AllowedSizes::kAnySize);
    } else {
      space.axes.emplace_back(item.key(), has_control ? AllowedSizes::kPowersOfTwo : AllowedSizes::kListed);
    }
  }
  // Smaller problems make every later sweep quicker.
  std::ranges::stable_partition(space.axes, [](const auto& axis) { return axis.second == AllowedSizes::kAnySize; });
  for (const auto& axis : fault.suite->axes) {
    space.listed.insert(space.listed.end(), axis.points.begin(), axis.points.end());
  }
  for (std::size_t i = 0; has_control && i < fault.suite->kernel.flags.size(); ++i) {
    EditedVariant without = fault;
    without.candidate.dropped_flags = {i};
    if (behaviour_flags(*tester_.variant_of(without)) == behaviour_flags(*tester_.variant_of(fault))) {
      space.flags.push_back(i);
    }
  }
  return space;
}

std::optional<std::vector<bool>> Reducer::test(const Reduction& reduction, const std::vector<EditedVariant>& edits) {
  if (!tester_.has_time()) {
    return std::nullopt;
  }
  const auto run = tester_.run(edits, bad_.options);
  std::vector<bool> answers;
  answers.reserve(run.variants.size());
  for (const auto& result : run.variants) {
    answers.push_back(tester_.shows_fault(result));
  }
  // Only the first that holds is taken, so the controls are asked about one at a time.
  for (std::size_t i = 0; i < edits.size(); ++i) {
    for (const auto& control : reduction.required_controls) {
      if (answers[i]) {
        if (!tester_.has_time()) {
          return std::nullopt;
        }
        const auto& options = control.compiler ? control.compiler->options : bad_.options;
        answers[i] = tester_.is_fine(tester_.run({control.applied_to(edits[i])}, options).variants.front());
      }
    }
    if (answers[i]) {
      std::fill(answers.begin() + i + 1, answers.end(), false);
    }
  }
  return answers;
}

Reduction Reducer::reduce(EditedVariant fault, const std::optional<ReadyCompiler>& good) {
  Reduction reduction{.fault = std::move(fault)};
  choose_control(reduction);
  choose_compiler(reduction, good);
  bool finished = reduction.seen_again;
  if (reduction.seen_again) {
    reduction.fault.candidate =
        shrink(reduction.fault.candidate, space_of(reduction), [&](const std::vector<Candidate>& candidates) {
          std::vector<EditedVariant> edits;
          edits.reserve(candidates.size());
          for (const auto& candidate : candidates) {
            edits.push_back({reduction.fault.suite, candidate});
          }
          const auto answers = test(reduction, edits);
          finished = answers.has_value();
          return answers;
        });
  }
  if (!finished && (reduction.seen_again || reduction.notes.empty())) {
    reduction.notes.emplace_back("The time for shrinking ran out, so a smaller case may exist.");
  }
  return reduction;
}

Tensors Reducer::simplify(const Reduction& reduction, const Tensors& inputs) {
  std::size_t count = 0;
  for (const auto& [name, input] : inputs) {
    count += input->size();
  }
  const auto batch = batch_for(bad_.options.jobs);
  return with_only_kept(inputs, shrink_values(count, batch, [&](const std::vector<std::vector<bool>>& candidates) {
                          std::vector<EditedVariant> edits(candidates.size(), reduction.fault);
                          for (std::size_t i = 0; i < edits.size(); ++i) {
                            edits[i].inputs = with_only_kept(inputs, candidates[i]);
                          }
                          return test(reduction, edits);
                        }));
}

}  // namespace kassay
