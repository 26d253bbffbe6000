#include "harness/hunt/needs.h"

#include "harness/generator/edits.h"
#include "harness/hunt/causes.h"

namespace kassay {

using generator::Builtin;

Constructs needed_constructs(const generator::Dialect& dialect, ProgramRunner& runner, const FailingProgram& failing,
                             int jobs) {
  const generator::Program& program = failing.program;
  std::vector<EditedProgram> others;
  std::vector<int> changed;
  for (int id = 0; id < program.size(); ++id) {
    for (const Builtin builtin : {Builtin::kAdd, Builtin::kXor, Builtin::kMin, Builtin::kMax}) {
      if (!generator::is_fold(program[id]) || builtin == program[id].builtin) {
        continue;
      }
      generator::Program other = program;
      other.statements[id].builtin = builtin;
      if (auto valid = generator::tidied(dialect, other)) {
        others.push_back(edit_of(dialect, failing, std::move(*valid)));
        changed.push_back(id);
      }
    }
  }
  const std::vector<VariantResult> results = run_together(dialect, runner, others, jobs);
  Constructs constructs = generator::narrow_constructs_of(program);
  for (std::size_t i = 0; i < others.size(); ++i) {
    if (is_same_symptom(failing.result, results[i])) {
      constructs.erase(generator::narrow_construct_of(program, changed[i]));
      constructs.insert(generator::construct_of(program[changed[i]]));
    }
  }
  return constructs;
}

}  // namespace kassay
