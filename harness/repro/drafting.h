#pragma once

#include <optional>
#include <string>

#include "harness/repro/reduction.h"
#include "harness/repro/run_script.h"

namespace kassay {

// A program and its run.sh, and what came of running them.
struct Draft {
  Program program;
  ScriptRun bad;
  std::optional<ScriptRun> good;
  bool has_control = false;
  bool is_drawn = false;  // It has the very inputs that the sweep drew.

  [[nodiscard]] bool shows_fault() const { return bad.status == 1; }
};

// Writes programs for a reduced finding, from the most readable to the most faithful, until one shows the fault.
class Drafter {
 public:
  Drafter(const RecordedFault& recorded, const Reduction& reduction, const SweepOptions& bad, Reducer& reducer,
          VariantTester& tester);

  Draft best_draft();

  [[nodiscard]] const Symptom& symptom() const { return symptom_; }
  // For one run of run.sh, in seconds.
  [[nodiscard]] double script_timeout() const { return 4 * bad_.settings.timeout + 120; }

 private:
  enum class Inputs { kPattern, kSimplified, kDrawn };
  struct Variants {
    ProgramVariant fault;
    std::optional<ProgramVariant> control;
  };

  [[nodiscard]] bool may_choose_inputs() const;
  [[nodiscard]] const VariantResult& finding() const;
  [[nodiscard]] InputKind input_kind_for(const Invocation& invocation, bool patterned) const;
  [[nodiscard]] int many_launches() const;
  std::optional<Tensors> inputs_of(Inputs source);
  [[nodiscard]] std::optional<ProgramVariant> program_variant_of(EditedVariant edited, const Tensors& inputs,
                                                                 bool patterned) const;
  std::optional<Variants> variants_with(Inputs source);
  [[nodiscard]] Draft write(const Variants& variants, const ProgramStyle& style) const;
  void run(Draft& draft) const;
  [[nodiscard]] std::vector<std::pair<Inputs, ProgramStyle>> attempts() const;

  const RecordedFault& recorded_;
  const Reduction& reduction_;
  const SweepOptions& bad_;
  Reducer& reducer_;
  VariantTester& tester_;
  Symptom symptom_;
  Invocation invocation_;
};

// The GPU that a finding was compiled for.
std::string arch_of(const RecordedFault& recorded, const Suite& suite, const RunSettings& settings);

// Writes `files` under `folder`, with the scripts executable.
void write_repro_files(const ReproFiles& files, const fs::path& folder);

}  // namespace kassay
