#include "harness/hunt/reducer.h"

#include "harness/generator/edits.h"
#include "harness/generator/smaller.h"
#include "harness/hunt/causes.h"
#include "harness/support/hash.h"

namespace kassay {
namespace {

using generator::Program;

class ProgramReducer {
 public:
  ProgramReducer(const generator::Dialect& dialect, ProgramRunner& runner, FailingProgram& failing,
                 Clock::time_point deadline)
      : dialect_(dialect), runner_(runner), failing_(failing), deadline_(deadline) {}

  bool run() {
    keep_wrong_output();
    for (bool shrank = true; std::exchange(shrank, false);) {
      for (const generator::ReductionPass pass : generator::reduction_passes()) {
        while (take_step(pass)) {
          shrank = true;
        }
      }
    }
    return has_time();
  }

 private:
  [[nodiscard]] bool has_time() const { return Clock::now() < deadline_; }

  void keep_wrong_output() {
    std::set<int> others;
    for (const int id : generator::outputs_of(failing_.program)) {
      if (generator::parameter_name(failing_.program, id) != failing_.result.output) {
        others.insert(id);
      }
    }
    const auto alone = generator::tidied(dialect_, generator::without_statements(failing_.program, others));
    if (alone && !others.empty() && has_time()) {
      take_first_failing({*alone});
    }
  }

  [[nodiscard]] std::string text_of(const Program& program) const {
    return hash_text(dialect_.write(program) + dump_json(dialect_.keys(program)));
  }

  bool take_step(generator::ReductionPass pass) {
    const Program before = failing_.program;
    const std::vector<generator::Known> known = generator::evaluate(before);
    const auto complexity = generator::complexity_of(dialect_, before);
    std::vector<Program> batch;
    for (const generator::Proposal& propose : pass(dialect_, before, known)) {
      if (!has_time()) {
        return false;
      }
      const auto smaller = generator::tidied(dialect_, propose());
      if (smaller && generator::complexity_of(dialect_, *smaller) < complexity && !cured_.contains(text_of(*smaller))) {
        batch.push_back(*smaller);
      }
      if (std::ssize(batch) == runner_.jobs() && take_first_failing(std::exchange(batch, {}))) {
        return true;
      }
    }
    return take_first_failing(batch);
  }

  // What comes after the first is forgotten, since fewer jobs would not have tried it.
  bool take_first_failing(const std::vector<Program>& programs) {
    const std::vector<VariantResult> results = runner_.run_edited(programs);
    for (std::size_t i = 0; i < programs.size(); ++i) {
      if (is_same_symptom(failing_.result, results[i])) {
        failing_ = {programs[i], results[i]};
        return true;
      }
      cured_.insert(text_of(programs[i]));
    }
    return false;
  }

  const generator::Dialect& dialect_;
  ProgramRunner& runner_;
  FailingProgram& failing_;
  Clock::time_point deadline_;
  std::set<std::string> cured_;
};

}  // namespace

bool reduce_program(const generator::Dialect& dialect, ProgramRunner& runner, FailingProgram& failing,
                    Clock::time_point deadline) {
  return ProgramReducer(dialect, runner, failing, deadline).run();
}

}  // namespace kassay
