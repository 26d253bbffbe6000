#include "harness/hunt/functions.h"

#include <algorithm>

#include "harness/generator/edits.h"
#include "harness/support/text.h"

namespace kassay {
namespace {

using generator::Program;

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

std::vector<FailingProgram> wrong_functions(const FailingProgram& failing) {
  const Program& whole = failing.program;
  const std::vector<int> bounds = generator::function_bounds(whole);
  if (!is_only_in_outputs(whole, failing.result)) {
    return {};
  }
  std::vector<Program> functions;
  for (std::size_t i = 1; i < bounds.size(); ++i) {
    std::set<int> others;
    for (int id = 0; id < whole.size(); ++id) {
      if (id < bounds[i - 1] || id >= bounds[i]) {
        others.insert(id);
      }
    }
    functions.push_back(generator::without_statements(whole, others));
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

std::vector<VariantResult> run_together(const generator::Dialect& dialect, ProgramRunner& runner,
                                        const std::vector<EditedProgram>& programs) {
  const auto jobs = static_cast<std::size_t>(runner.jobs());
  const std::vector<SharedCompile> compiles = shared_compiles(dialect, programs, (programs.size() + jobs - 1) / jobs);
  std::vector<Program> wholes;
  wholes.reserve(compiles.size());
  for (const SharedCompile& compile : compiles) {
    wholes.push_back(compile.whole);
  }
  const std::vector<VariantResult> of_wholes = runner.run_edited(wholes);
  std::vector<VariantResult> results(programs.size());
  std::vector<Program> untold;  // They shared a compile that failed as a whole.
  std::vector<std::size_t> untold_places;
  for (std::size_t i = 0; i < compiles.size(); ++i) {
    const auto& [whole, parts, places, is_open] = compiles[i];
    if (parts.size() == 1) {
      results[places[0]] = of_wholes[i];
    } else if (of_wholes[i].verdict == Verdict::kPass || is_only_in_outputs(whole, of_wholes[i])) {
      const std::vector<VariantResult> own = results_of_parts(whole, of_wholes[i], parts);
      for (std::size_t part = 0; part < parts.size(); ++part) {
        results[places[part]] = own[part];
      }
    } else {
      untold.insert(untold.end(), parts.begin(), parts.end());
      untold_places.insert(untold_places.end(), places.begin(), places.end());
    }
  }
  const std::vector<VariantResult> alone = runner.run_edited(untold);
  for (std::size_t i = 0; i < alone.size(); ++i) {
    results[untold_places[i]] = alone[i];
  }
  return results;
}

}  // namespace kassay
