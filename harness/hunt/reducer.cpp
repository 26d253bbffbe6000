#include "harness/hunt/reducer.h"

#include "harness/generator/edits.h"
#include "harness/generator/smaller.h"
#include "harness/hunt/causes.h"
#include "harness/support/hash.h"

namespace kassay {
namespace {

using generator::Program;

constexpr std::size_t kCandidatesInCompile = 6;  // They cost about as much again as starting the compiler.

// Goes round the passes, and starts the one anew whose candidate keeps the fault. It ends after a round with none.
class ProgramReducer {
 public:
  ProgramReducer(const generator::Dialect& dialect, FailingProgram& failing) : dialect_(dialect), failing_(failing) {
    start_at(0);
    if (auto part = wrong_part_of(dialect, failing)) {
      proposals_.insert(proposals_.begin(), [part] { return *part; });
    }
  }
  // Its proposals refer to its members.
  ProgramReducer(const ProgramReducer&) = delete;
  ProgramReducer& operator=(const ProgramReducer&) = delete;

  // Enough for so many compiles. None if there are no more.
  std::vector<EditedProgram> next_candidates(std::size_t compiles) {
    const std::size_t most = can_share_compile(dialect_, failing_) ? compiles * kCandidatesInCompile : compiles;
    std::vector<EditedProgram> batch;
    candidates_.clear();
    while (candidates_.size() < most && passes_left_ > 0) {
      if (next_ == proposals_.size()) {
        --passes_left_;
        take_proposals((pass_ + 1) % generator::reduction_passes().size());
        continue;
      }
      const auto smaller = generator::tidied(dialect_, proposals_[next_++]());
      if (!smaller || !(generator::complexity_of(dialect_, *smaller) < complexity_)) {
        continue;
      }
      const std::string text = hash_text(dialect_.write(*smaller) + dump_json(dialect_.keys(*smaller)));
      if (!cured_.contains(text) && std::ranges::count(candidates_, text, &Candidate::text) == 0) {
        candidates_.push_back({pass_, text});
        batch.push_back(edit_of(dialect_, failing_, *smaller));
      }
    }
    failing_.is_reduced = candidates_.empty();
    return batch;
  }

  // What comes after the first that fails is forgotten, since fewer jobs would not have tried it.
  void take_results(const std::vector<EditedProgram>& batch, const std::vector<VariantResult>& results) {
    for (std::size_t i = 0; i < candidates_.size(); ++i) {
      if (is_same_symptom(failing_.result, results[i])) {
        failing_.program = batch[i].program;
        failing_.result = results[i];
        return start_at(candidates_[i].pass);
      }
      cured_.insert(candidates_[i].text);
    }
  }

 private:
  struct Candidate {
    std::size_t pass;
    std::string text;
  };

  void start_at(std::size_t pass) {
    known_ = generator::evaluate(failing_.program);
    complexity_ = generator::complexity_of(dialect_, failing_.program);
    passes_left_ = generator::reduction_passes().size();
    take_proposals(pass);
  }

  void take_proposals(std::size_t pass) {
    pass_ = pass;
    proposals_ = generator::reduction_passes()[pass](dialect_, failing_.program, known_);
    next_ = 0;
  }

  const generator::Dialect& dialect_;
  FailingProgram& failing_;
  std::vector<generator::Known> known_;
  std::vector<std::int64_t> complexity_;
  std::size_t pass_ = 0;
  std::size_t passes_left_ = 0;
  std::vector<generator::Proposal> proposals_;
  std::size_t next_ = 0;
  std::vector<Candidate> candidates_;
  std::set<std::string> cured_;
};

}  // namespace

std::optional<Program> wrong_part_of(const generator::Dialect& dialect, const FailingProgram& failing) {
  std::set<int> others;
  for (const int id : generator::outputs_of(failing.program)) {
    if (generator::parameter_name(failing.program, id) != failing.result.output) {
      others.insert(id);
    }
  }
  if (others.empty()) {
    return std::nullopt;
  }
  return generator::tidied(dialect, generator::without_statements(failing.program, others));
}

void reduce_program(const generator::Dialect& dialect, ProgramRunner& runner, FailingProgram& failing,
                    const std::function<int()>& jobs, Clock::time_point deadline) {
  ProgramReducer reducer(dialect, failing);
  while (!failing.is_reduced && Clock::now() < deadline) {
    const int compiles = jobs();
    const std::vector<EditedProgram> batch = reducer.next_candidates(compiles);
    reducer.take_results(batch, run_together(dialect, runner, batch, compiles));
  }
}

}  // namespace kassay
