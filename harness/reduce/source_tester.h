#pragma once

#include <optional>
#include <string>
#include <vector>

#include "harness/repro/reduction.h"

namespace kassay {

// One version of a kernel's source.
struct SourceCandidate {
  std::string text;
  std::vector<std::string> args;  // Those of the suite's that it still takes.
};

// A candidate that is valid and shows the fault.
struct AcceptedSource {
  SuitePtr suite;
  VariantResult result;
};

// Judges candidates by the controls, since the suite's reference says nothing of a kernel that has lost statements.
class SourceTester {
 public:
  // Candidates are written into `folder`. Throws std::runtime_error if nothing could vouch for one.
  SourceTester(const Reduction& reduction, const SweepOptions& bad, const VariantTester& tester, fs::path folder);

  // Settles the inputs and the checks on the whole source. Throws std::runtime_error if even that is not accepted.
  AcceptedSource start(const SourceCandidate& whole);
  // Those that there was no time for are not accepted.
  std::vector<std::optional<AcceptedSource>> test(const std::vector<SourceCandidate>& candidates);
  [[nodiscard]] SuitePtr suite_for_program(const AcceptedSource& source) const;

  [[nodiscard]] bool has_time() const { return tester_.has_time(); }

 private:
  // A candidate that is being tested. Its suite is null once it has been refused.
  struct Entry {
    std::shared_ptr<Suite> suite;
    VariantResult result;
  };
  using Entries = std::vector<Entry>;
  using Judge = std::function<bool(Entry&, VariantResult&)>;

  [[nodiscard]] std::shared_ptr<Suite> suite_of(const SourceCandidate& candidate) const;
  [[nodiscard]] SweepOptions options_of(const Control& control) const;
  void sweep(Entries& entries, const Control& control, const SweepOptions& options, const Judge& judge);
  void take_answers(Entries& entries);
  [[nodiscard]] ValuePtr with_rounding_allowed(Value answer) const;
  void fix_inputs(bool patterned);
  void add_sanitizers(const AcceptedSource& whole);

  EditedVariant fault_;
  Invocation original_;
  VariantResult finding_;
  SweepOptions options_;
  VariantTester tester_;
  fs::path folder_;
  Suite base_;                             // What all candidates' suites share.
  std::vector<Control> controls_;          // The first gives the answer.
  std::string output_;                     // The one that is checked. Empty if nothing is launched.
  std::optional<std::string> wrong_hash_;  // If set, both the answer and the faulty output must stay as they are.
  bool is_patterned_ = false;
};

// The file whose text is reduced: a wrapper's, or else the kernel's.
fs::path source_file_of(const Suite& suite);

}  // namespace kassay
