#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "harness/bisect/bisect.h"
#include "harness/bisect/revision_tester.h"

namespace kassay {

using RevisionLookup = std::function<Revision(const RevisionId&)>;

// What was learnt about a revision besides its verdicts.
struct RevisionFacts {
  std::string build_log;
  std::vector<CompilerInfo> compilers;
};

// Answers a search's queries by building and sweeping. Under the bisection's folder it writes builds/NAME.log, and
// each sweep's results and artifacts in steps/NAME-KEY/.
class SweepingTester {
 public:
  // It adds the system, the devices and the number of builds to `results`, and says there why it stopped.
  SweepingTester(Session& session, const std::vector<Variant>& variants, const BisectRequest& request,
                 const SweepOptions& options, RevisionLookup lookup, BisectResults& results);

  std::optional<std::vector<VariantResult>> operator()(const RevisionQuery& query);
  [[nodiscard]] RevisionFacts facts_about(const RevisionId& revision) const;
  // The search has run to its end.
  void finish() { builder_.forget_failures(); }

 private:
  RunResults answer(const RevisionQuery& query, const Revision& revision, const fs::path& step);
  RunResults build_and_sweep(const RevisionQuery& query, const Revision& revision, const fs::path& step);
  [[nodiscard]] RunResults untestable(const RevisionQuery& query, const std::string& reason) const;
  fs::path step_folder(const RevisionQuery& query, const Revision& revision);
  void remember(const RevisionQuery& query, const RunResults& run);
  void say(const std::string& line) const;

  Session& session_;
  const std::vector<Variant>& variants_;
  const BisectRequest& request_;
  const SweepOptions& options_;
  RevisionLookup lookup_;
  BisectResults& results_;
  RevisionBuilder builder_;
  std::string search_inputs_hash_;
  std::map<std::string, int> times_asked_;
  std::map<std::string, VariantResult> by_fingerprint_;
  std::map<RevisionId, RevisionFacts> facts_;
};

}  // namespace kassay
