#pragma once

#include <vector>

#include "harness/bisect/chronology.h"
#include "harness/bisect/evidence.h"
#include "harness/bisect/line.h"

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

// Follows one variant down to its changes: along a line, then into merged branches and submodules.
class Tracer {
 public:
  Tracer(History& history, Lines& lines, Chronology& chronology, Evidence& evidence, std::size_t variant,
         int most_untestable)
      : history_(history),
        lines_(lines),
        chronology_(chronology),
        evidence_(evidence),
        variant_(variant),
        most_untestable_(most_untestable) {}

  std::vector<Change> trace(const Line& line);

 private:
  // Positions on a line, both included.
  struct Span {
    const Line* line;
    std::size_t low;
    std::size_t high;
  };
  struct Survey {
    Span span;
    std::vector<std::size_t> untestable;
  };
  // Into where, off its line, a span's later state came from.
  struct Inquiry {
    State earlier;
    State later;
    std::vector<RevisionId> cleared;  // With all their ancestors.
    int patience;                     // For more untestable revisions.
  };

  std::vector<Survey> survey(const Span& span);
  void narrow(const Span& span);
  void explain(const Span& span);
  bool explain_by_merges(const Span& span, Inquiry& inquiry);
  bool explain_by_branch(const Line& line, std::size_t merge, const RevisionId& tip, Inquiry& inquiry);
  bool explain_by_submodules(const Span& span);
  std::optional<RevisionId> testable_ancestor(RevisionId revision, Inquiry& inquiry);
  void report(const RevisionId& before, const RevisionId& after, const std::vector<RevisionId>& cleared);
  State state(const RevisionId& revision, int steps_left = 0) {
    return evidence_.state(revision, variant_, steps_left);
  }

  History& history_;
  Lines& lines_;
  Chronology& chronology_;
  Evidence& evidence_;
  std::size_t variant_;
  int most_untestable_;
  std::vector<RevisionId> via_;
  std::vector<Change> changes_;
  int changes_seen_ = 0;  // With those that a second path led to again.
};

}  // namespace kassay
