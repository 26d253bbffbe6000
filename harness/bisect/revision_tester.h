#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "harness/bisect/revision_graph.h"
#include "harness/results/results.h"

namespace kassay {

enum class QueryPurpose {
  kEnd,
  kStep,  // The only one for which a verdict may be reused.
  kRace,
  kConfirm,
};

struct RevisionQuery {
  RevisionId revision;
  std::vector<std::size_t> variants;
  QueryPurpose purpose = QueryPurpose::kStep;
  int launches = 1;
  int steps_left = 0;  // A guess, for progress; 0 where there is none.
};

// One result for each variant asked about; `error` where the revision cannot be built. Nothing stops the search.
using RevisionTester = std::function<std::optional<std::vector<VariantResult>>(const RevisionQuery&)>;

}  // namespace kassay
