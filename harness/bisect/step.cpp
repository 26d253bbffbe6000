#include "harness/bisect/step.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "harness/bisect/race.h"
#include "harness/git/superproject.h"
#include "harness/results/faults.h"
#include "harness/support/error.h"
#include "harness/support/interrupt.h"
#include "harness/support/text.h"
#include "harness/sweep/session.h"

namespace kassay {
namespace {

RunResults sweep_built(Session& session, const std::vector<Variant>& variants, const BuiltRevision& built,
                       int launches) {
  SweepOptions options = with_launches(built.options, launches);
  options.explain_derived = false;
  RunResults run = session.sweep(variants, options);
  if (run.interrupted) {
    throw Interrupted{};
  }
  return run;
}

std::string only_signature(const RunResults& run, const std::string& wanted, const std::string& revision) {
  std::set<std::string> signatures;
  for (const auto& result : run.variants) {
    if (is_finding(result.verdict)) {
      signatures.insert(result.signature);
    }
  }
  if (signatures.empty()) {
    const auto broken = std::ranges::find(run.variants, Verdict::kError, &VariantResult::verdict);
    throw UsageError(fmt::format("--bad {} has no finding{}", revision,
                                 broken == run.variants.end() ? "" : ", but an error: " + first_line(broken->detail)));
  }
  if (wanted.empty() && signatures.size() == 1) {
    return *signatures.begin();
  }
  for (const auto& result : run.variants) {
    std::ranges::move(other_signatures(result), std::inserter(signatures, signatures.end()));
  }
  if (wanted.empty() || !signatures.contains(wanted)) {
    throw UsageError(
        fmt::format("give --signature one of those at {}:\n  {}", revision, fmt::join(signatures, "\n  ")));
  }
  return wanted;
}

struct SoughtFault {
  std::string signature;
  std::vector<Variant> variants;
  int launches = 0;
};

SoughtFault fault_at_bad(Session& session, RevisionBuilder& builder, const StepRequest& request,
                         const SoughtFault& given) {
  const BuiltRevision built = builder.prepare(builder.resolve(request.bad));
  if (!built.failure.empty()) {
    throw UsageError(fmt::format("--bad {}: {}", request.bad, built.failure));
  }
  const RunResults run = sweep_built(session, given.variants, built, given.launches);
  SoughtFault fault{only_signature(run, given.signature, request.bad), {}, given.launches};
  for (std::size_t i = 0; i < run.variants.size(); ++i) {
    const auto& result = run.variants[i];
    if (!find_fault(result, fault.signature)) {
      continue;
    }
    fault.variants.push_back(given.variants[i]);
    if (result.verdict == Verdict::kFlaky) {
      fault.launches =
          std::max(fault.launches, launches_for_risk({result.launches, result.failed_launches}, kRiskOfOnePass));
    }
  }
  return fault;
}

}  // namespace

StepOutcome step_outcome(const RunResults& run, const std::string& signature) {
  const VariantResult* doubtful = nullptr;
  bool any_ran = false;
  for (const auto& result : run.variants) {
    if (find_fault(result, signature)) {
      return {kStepBad, fmt::format("bad: {} is {}: {}", result.id, name_of(result.verdict), signature)};
    }
    any_ran |= result.verdict != Verdict::kUnsupported;
    if (doubtful == nullptr && standing_of(result.verdict, run.settings.compile_only) != Standing::kFine) {
      doubtful = &result;
    }
  }
  if (doubtful != nullptr) {
    return {kStepSkip, fmt::format("skip: {} is {}: {}", doubtful->id, name_of(doubtful->verdict),
                                   doubtful->signature.empty() ? first_line(doubtful->detail) : doubtful->signature)};
  }
  return any_ran ? StepOutcome{kStepGood, fmt::format("good: {} fine", counted(std::ssize(run.variants), "variant"))}
                 : StepOutcome{kStepSkip, "skip: every variant is unsupported"};
}

StepOutcome bisect_step(std::vector<Variant> variants, const StepRequest& request, SweepOptions options) {
  if (request.signature.empty() && request.bad.empty()) {
    throw UsageError("name the fault with --bad REV, --signature TEXT or both");
  }
  require_placeholder(options.settings);
  // Git's work tree is where this runs, and must stay as it is.
  options.out.clear();
  SoughtFault fault{request.signature, std::move(variants),
                    std::max(options.settings.launches, launches_for_rate(request.race_rate))};
  RevisionBuilder builder(request.recipe, std::move(options), request.builder);
  Session session;
  if (!request.bad.empty()) {
    fault = fault_at_bad(session, builder, request, fault);
  }
  BuiltRevision built;
  try {
    built = builder.prepare(builder.resolve(request.revision));
  } catch (const MissingSubmodule& error) {
    return {kStepSkip, fmt::format("skip: {}", error.what())};
  }
  if (!built.failure.empty()) {
    return {kStepSkip, fmt::format("skip: {} (log: {})", built.failure, built.log.string())};
  }
  return step_outcome(sweep_built(session, fault.variants, built, fault.launches), fault.signature);
}

}  // namespace kassay
