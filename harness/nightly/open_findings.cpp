#include "harness/nightly/open_findings.h"

#include <algorithm>
#include <set>

#include "harness/results/faults.h"
#include "harness/results/signature.h"
#include "harness/support/hash.h"

namespace kassay {
namespace {

// Enough to notice that one signature has two causes, and few enough to run at every revision.
constexpr std::size_t kVariantsPerFinding = 8;

// Tried at the two ends alone, so that the drafted report can say where the fault does not occur.
constexpr std::size_t kPassesPerFinding = 32;

std::vector<std::string> evenly_spaced_ids(const std::vector<const VariantResult*>& variants, std::size_t most) {
  std::vector<std::string> ids(std::min(variants.size(), most));
  for (std::size_t i = 0; i < ids.size(); ++i) {
    ids[i] = variants[i * variants.size() / ids.size()]->id;
  }
  return ids;
}

OpenFinding open_finding_of(const RunResults& run, std::string_view signature,
                            std::vector<const VariantResult*> failing) {
  // The first to fail stands for the rest, unless it has never been fine and another has.
  const VariantResult& first = *std::ranges::min(failing, {}, [](const VariantResult* variant) {
    return std::pair(variant->fine_revision.empty(), std::string_view(variant->since));
  });
  std::erase_if(failing, [&](const VariantResult* variant) { return variant->fine_revision != first.fine_revision; });
  OpenFinding finding{
      .suite = first.suite,
      .signature = std::string(signature),
      .since = first.since,
      .fine_revision = run.revision.empty() ? "" : first.fine_revision,
      .key =
          Hasher().add(run.series).add(first.suite).add(signature).add(first.since).add(first.fine_revision).digest()};
  finding.variants = evenly_spaced_ids(failing, kVariantsPerFinding);
  return finding;
}

}  // namespace

std::vector<OpenFinding> open_findings(const RunResults& run) {
  std::map<std::pair<std::string_view, std::string_view>, std::vector<const VariantResult*>> failing;
  std::map<std::string_view, std::vector<const VariantResult*>> passing;
  for (const auto& variant : run.variants) {
    if (variant.verdict == Verdict::kPass && variant.change == "same") {
      passing[variant.suite].push_back(&variant);
    }
    for (const auto& fault : faults_of(variant)) {
      if (fault.known.empty()) {
        failing[{variant.suite, fault.signature}].push_back(&variant);
      }
    }
  }
  std::vector<OpenFinding> findings;
  findings.reserve(failing.size());
  // Findings that began at different revisions have different commits to blame, however alike they read.
  std::set<std::pair<std::string, std::string>> causes;
  for (const auto& [name, variants] : failing) {
    OpenFinding finding = open_finding_of(run, name.second, variants);
    if (causes.emplace(cause_key(*variants.front(), name.second), finding.fine_revision).second) {
      finding.passes = evenly_spaced_ids(passing[name.first], kPassesPerFinding);
      findings.push_back(std::move(finding));
    }
  }
  return findings;
}

}  // namespace kassay
