#pragma once

#include <vector>

#include "harness/bisect/measurements.h"
#include "harness/bisect/revision_chain.h"
#include "harness/bisect/revision_order.h"

namespace kassay {

// Two revisions at which one variant's states differ, as close together as they could be brought.
struct Change {
  std::size_t variant = 0;
  RevisionId before;
  RevisionId after;
  std::vector<RevisionId> suspects;  // Empty if `after` is the culprit.
  std::vector<RevisionId> via;       // Merges and submodule moves, outermost first.
  bool favoured = false;
};

// Follows one variant down to its changes: along a chain, then into merged branches and submodules.
class ChangeLocator {
 public:
  ChangeLocator(RevisionGraph& graph, RevisionChains& chains, RevisionOrder& order, Measurements& measurements,
                std::size_t variant, int most_untestable)
      : graph_(graph),
        chains_(chains),
        order_(order),
        measurements_(measurements),
        variant_(variant),
        most_untestable_(most_untestable) {}

  std::vector<Change> locate(const RevisionChain& chain);

 private:
  // Positions on a chain, both included.
  struct Span {
    const RevisionChain* chain;
    std::size_t low;
    std::size_t high;
  };
  struct OpenSpan {
    Span span;
    std::vector<std::size_t> untestable;
  };
  // A search for where, off its chain, a span's later state came from.
  struct BranchSearch {
    VariantState earlier;
    VariantState later;
    std::vector<RevisionId> cleared;  // With all their ancestors.
    int untestable_left;              // How many more untestable revisions may be tried.
  };

  std::vector<OpenSpan> open_spans(const Span& span);
  void narrow(const Span& span);
  void explain(const Span& span);
  bool explain_by_merges(const Span& span, BranchSearch& search);
  bool explain_by_branch(const RevisionChain& chain, std::size_t merge, const RevisionId& tip, BranchSearch& search);
  bool explain_by_submodules(const Span& span);
  std::optional<RevisionId> testable_ancestor(RevisionId revision, BranchSearch& search);
  void report(const RevisionId& before, const RevisionId& after, const std::vector<RevisionId>& cleared);
  VariantState state(const RevisionId& revision, int steps_left = 0) {
    return measurements_.state(revision, variant_, steps_left);
  }

  RevisionGraph& graph_;
  RevisionChains& chains_;
  RevisionOrder& order_;
  Measurements& measurements_;
  std::size_t variant_;
  int most_untestable_;
  std::vector<RevisionId> via_;
  std::vector<Change> changes_;
  int changes_seen_ = 0;  // With those that a second path led to again.
};

}  // namespace kassay
