#include "harness/hunt/functions.h"

#include <algorithm>

#include "harness/generator/edits.h"
#include "harness/hunt/causes.h"
#include "harness/support/text.h"

namespace kassay {
namespace {

using generator::Program;

// An edit that hangs tells nothing of another fault, and all the other jobs may be waiting for it.
constexpr double kLongestEditSeconds = 45;
constexpr std::size_t kMostSharingCompile = 8;  // If it fails as a whole, each is tried alone.

std::vector<std::string> output_names(const Program& program) {
  std::vector<std::string> names;
  for (const int id : generator::outputs_of(program)) {
    names.push_back(generator::parameter_name(program, id));
  }
  return names;
}

// An input that was written to could be any function's doing.
bool is_only_in_outputs(const Program& program, const VariantResult& result) {
  const std::vector<std::string> names = output_names(program);
  const auto is_output = [&](const std::string& name) { return std::ranges::count(names, name) > 0; };
  return is_miscomputation(result.verdict) && is_output(result.output) &&
         std::ranges::all_of(result.outputs,
                             [&](const auto& one) { return !one.second.wrong || is_output(one.first); });
}

// `parts` make up `whole`, in order.
std::vector<VariantResult> results_of_parts(const Program& whole, const VariantResult& result,
                                            const std::vector<Program>& parts) {
  const std::vector<std::string> names = output_names(whole);
  auto name = names.begin();
  std::vector<VariantResult> results;
  for (const Program& part : parts) {
    VariantResult& own = results.emplace_back(VariantResult{.verdict = Verdict::kPass});
    for (const std::string& own_name : output_names(part)) {
      const auto output = result.outputs.find(*name++);
      if (own.verdict == Verdict::kPass && output != result.outputs.end() && output->second.wrong) {
        own = result;
        own.output = own_name;
        own.outputs = {{own_name, output->second}};
        own.signature = replace_all(output->second.signature, output->first, own_name);
        own.detail = replace_all(output->second.detail, output->first, own_name);
      }
    }
  }
  return results;
}

struct SharedCompile {
  Program whole;
  std::vector<Program> parts;
  std::vector<std::size_t> places;  // Of the parts, among the programs that were given.
  bool is_open = false;
};

std::vector<SharedCompile> shared_compiles(const generator::Dialect& dialect,
                                           const std::vector<EditedProgram>& programs, std::size_t most_parts) {
  std::vector<SharedCompile> compiles;
  for (std::size_t place = 0; place < programs.size(); ++place) {
    const Program& program = programs[place].program;
    const auto has_room = [&](const SharedCompile& one) {
      return one.is_open && one.parts.size() < most_parts && generator::can_append(dialect, one.whole, program);
    };
    auto compile = programs[place].can_share ? std::ranges::find_if(compiles, has_room) : compiles.end();
    if (compile == compiles.end()) {
      compile = compiles.insert(compile, {.whole = {.settings = program.settings, .label = program.label},
                                          .is_open = programs[place].can_share});
    }
    generator::append_function(compile->whole, program);
    compile->parts.push_back(program);
    compile->places.push_back(place);
  }
  return compiles;
}

}  // namespace

Program only_functions(const Program& program, const std::set<int>& places) {
  if (places.empty()) {
    return program;
  }
  const std::vector<int> bounds = generator::function_bounds(program);
  std::set<int> others;
  for (int place = 0; place + 1 < std::ssize(bounds); ++place) {
    for (int id = bounds[place]; id < bounds[place + 1] && !places.contains(place); ++id) {
      others.insert(id);
    }
  }
  return generator::without_statements(program, others);
}

std::vector<ProgramPart> parts_of(const generator::Dialect& dialect, ProgramRunner& runner, const Program& program,
                                  const VariantResult& result, SharedMemory& stage) {
  const int functions = generator::function_count(program);
  const bool has_stopped = is_compile_failure(result.verdict) || result.verdict == Verdict::kUnsupported;
  if (!has_stopped || functions == 1 || !dialect.isolates_functions || !dialect.shows_passes) {
    return {{.result = result}};
  }
  std::vector<ProgramPart> parts;
  std::set<int> rest;
  for (int place = 0; place < functions; ++place) {
    const VariantResult alone = runner.watch(only_functions(program, {place})).result;
    if (alone.verdict == Verdict::kCompiled) {
      rest.insert(place);
    } else {
      parts.push_back({{place}, alone, true});
    }
  }
  if (parts.empty()) {
    return {{.result = result}};
  }
  if (!rest.empty()) {
    parts.push_back({rest, runner.run_edited(only_functions(program, rest), stage)});
  }
  const auto shows_it = [&](const ProgramPart& part) { return is_same_symptom(result, part.result); };
  if (is_finding(result.verdict) && std::ranges::none_of(parts, shows_it)) {
    parts.push_back({.result = result});
  }
  return parts;
}

std::vector<FailingProgram> wrong_functions(const FailingProgram& failing) {
  const Program& whole = failing.program;
  if (!is_only_in_outputs(whole, failing.result)) {
    return {};
  }
  std::vector<Program> functions(generator::function_count(whole));
  for (int place = 0; place < std::ssize(functions); ++place) {
    functions[place] = only_functions(whole, {place});
  }
  const std::vector<VariantResult> results = results_of_parts(whole, failing.result, functions);
  std::vector<FailingProgram> wrong;
  for (std::size_t i = 0; i < functions.size(); ++i) {
    if (results[i].verdict != Verdict::kPass) {
      wrong.push_back({functions[i], results[i]});
    }
  }
  return wrong;
}

bool can_share_compile(const generator::Dialect& dialect, const FailingProgram& failing) {
  return dialect.isolates_functions && is_only_in_outputs(failing.program, failing.result);
}

EditedProgram edit_of(const generator::Dialect& dialect, const FailingProgram& failing, Program edited) {
  return {std::move(edited), can_share_compile(dialect, failing), failing.fails_in_passes,
          failing.result.verdict == Verdict::kTimeout};
}

std::vector<VariantResult> run_together(const generator::Dialect& dialect, ProgramRunner& runner,
                                        const std::vector<EditedProgram>& programs, int jobs) {
  const std::size_t most_parts = std::min((programs.size() + jobs - 1) / jobs, kMostSharingCompile);
  const std::vector<SharedCompile> compiles = shared_compiles(dialect, programs, most_parts);
  std::vector<VariantResult> results(programs.size());
  const auto run_alone = [&](std::size_t place, SharedMemory& stage) {
    const EditedProgram& one = programs[place];
    if (one.needs_only_passes) {
      results[place] = runner.watch(one.program).result;
    } else {
      results[place] = runner.run_edited(one.program, stage, one.is_meant_to_hang ? HUGE_VAL : kLongestEditSeconds);
    }
  };
  std::mutex mutex;
  std::vector<std::size_t> untold;  // They shared a compile that failed as a whole.
  runner.in_parallel(compiles.size(), jobs, [&](std::size_t number, SharedMemory& stage) {
    const auto& [whole, parts, places, is_open] = compiles[number];
    if (parts.size() == 1) {
      return run_alone(places[0], stage);
    }
    const VariantResult result = runner.run_edited(whole, stage, kLongestEditSeconds);
    if (result.verdict != Verdict::kPass && !is_only_in_outputs(whole, result)) {
      const std::lock_guard lock(mutex);
      untold.insert(untold.end(), places.begin(), places.end());
      return;
    }
    const std::vector<VariantResult> own = results_of_parts(whole, result, parts);
    for (std::size_t part = 0; part < parts.size(); ++part) {
      results[places[part]] = own[part];
    }
  });
  runner.in_parallel(untold.size(), jobs, [&](std::size_t i, SharedMemory& stage) { run_alone(untold[i], stage); });
  return results;
}

}  // namespace kassay
