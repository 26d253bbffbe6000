#pragma once

#include <optional>
#include <string>
#include <vector>

#include "harness/inputs/drawn_case.h"
#include "harness/repro/shrink.h"
#include "harness/support/process.h"
#include "harness/sweep/session.h"

namespace kassay {

// Whether the fault shows before any launch.
bool fails_to_compile(const VariantResult& finding);

// A result with several wrong outputs, as if the fault with this signature were its own. Any other stays as it is.
VariantResult focused_on(VariantResult result, const std::string& signature);

// A variant of a suite, with changes that the suite has no axis for.
struct EditedVariant {
  SuitePtr suite;
  Candidate candidate;
  std::vector<std::string> added_flags;
  Tensors inputs;  // In place of drawn ones.
};

// Sweeps edited variants as `kassay run` would, until a deadline.
class VariantTester {
 public:
  // `finding` says how to test: on which inputs, how often, and whether to launch at all.
  VariantTester(Session& session, VariantResult finding, Clock::time_point deadline)
      : session_(session), finding_(std::move(finding)), deadline_(deadline) {}

  [[nodiscard]] Session& session() const { return session_; }
  [[nodiscard]] const VariantResult& finding() const { return finding_; }
  [[nodiscard]] Clock::time_point deadline() const { return deadline_; }

  // Whether one more call is likely to end before the deadline.
  [[nodiscard]] bool has_time() const;
  // Nothing if the suite excludes it.
  [[nodiscard]] std::optional<Variant> variant_of(const EditedVariant& edited) const;
  // One result for each; `error` for one that the suite excludes.
  RunResults run(const std::vector<EditedVariant>& edits, SweepOptions options);

  // A result names the kind of input of its own fault only. For that of another output, this looks for one.
  std::string choose_input_kind(const EditedVariant& edited, const SweepOptions& options);

  [[nodiscard]] bool shows_fault(const VariantResult& result) const;
  [[nodiscard]] bool is_fine(const VariantResult& result) const;

 private:
  [[nodiscard]] SuitePtr suite_of(const EditedVariant& edited) const;

  Session& session_;
  VariantResult finding_;
  Clock::time_point deadline_;
  double last_seconds_ = 0;
  std::optional<double> first_seconds_;
  TemporaryFolder inputs_;
};

}  // namespace kassay
