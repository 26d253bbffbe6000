#pragma once

#include <optional>
#include <string>
#include <vector>

#include "harness/repro/control.h"

namespace kassay {

// A finding made as small as the time allowed, with what passes beside it.
struct Reduction {
  EditedVariant fault;
  std::optional<Control> control;          // On the same compiler; the program runs it.
  std::optional<Control> compiler;         // Another compiler, on which the fault itself passes.
  std::vector<Control> required_controls;  // These and any others that every smaller case must pass.
  bool seen_again = false;                 // The fault was seen again here.
  std::optional<RunResults> seen;          // That sweep, for its versions.
  std::vector<std::string> notes;
  std::shared_ptr<const TemporaryFolder> files;  // Those of `fault.suite`, once its source has been reduced.

  // Whether something passes on the very same problem.
  [[nodiscard]] bool has_control_on_same_problem() const { return compiler || (control && control->same_problem); }
};

// Chooses controls, then shrinks sizes, tiles, threads and flags while the signature stays and the controls pass.
class Reducer {
 public:
  Reducer(const RecordedFault& recorded, ReadyCompiler bad, VariantTester& tester)
      : recorded_(recorded), bad_(std::move(bad)), tester_(tester) {}

  Reduction reduce(EditedVariant fault, const std::optional<ReadyCompiler>& good);
  // Sets to 1 every value of `inputs` that the fault does not need.
  Tensors simplify(const Reduction& reduction, const Tensors& inputs);

 private:
  void choose_control(Reduction& reduction);
  void choose_compiler(Reduction& reduction, const std::optional<ReadyCompiler>& good);
  [[nodiscard]] ShrinkSpace space_of(const Reduction& reduction) const;
  std::optional<std::vector<bool>> test(const Reduction& reduction, const std::vector<EditedVariant>& edits);

  const RecordedFault& recorded_;
  ReadyCompiler bad_;
  VariantTester& tester_;
};

}  // namespace kassay
