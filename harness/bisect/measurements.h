#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "harness/bisect/race.h"
#include "harness/bisect/revision_tester.h"

namespace kassay {

// All that is known of one variant at one revision.
struct Measurement {
  VariantResult result;
  bool testable = false;
  bool unsteady = false;            // It gave different verdicts, and not as a race does.
  bool launched = false;            // By a query that allows no reuse.
  std::int64_t clean_launches = 0;  // In such queries.
  bool confirmation_asked = false;
  bool confirmed = false;
};

using MeasurementTable = std::map<RevisionId, std::map<std::size_t, Measurement>>;

// What the search compares: a verdict with its signature, or with its code's hash. Nothing stands for untestable.
using VariantState = std::optional<std::string>;

struct MeasuringRules {
  int launches = 3;
  bool compile_only = false;
};

// Remembers the tester's answers, asks nothing twice, and repeats launches until a race's passes can be trusted.
class Measurements {
 public:
  Measurements(RevisionTester tester, const MeasuringRules& rules, double race_rate);

  // These ask about many variants at once, since they share the build.
  void measure(const RevisionId& revision, const std::vector<std::size_t>& variants, QueryPurpose purpose);
  // Also measures the followed variants.
  VariantState state(const RevisionId& revision, std::size_t variant, int steps_left = 0);
  // Whether anything was left to confirm.
  bool confirm(const RevisionId& revision, const std::set<std::size_t>& variants);
  void follow(std::size_t variant) { followed_.insert(variant); }

  [[nodiscard]] const MeasurementTable& by_revision() const { return table_; }
  [[nodiscard]] const Measurement* find(const RevisionId& revision, std::size_t variant) const;
  [[nodiscard]] std::vector<RevisionId> revisions_tried(std::size_t variant) const;
  [[nodiscard]] bool is_racy(std::size_t variant) const { return races_.contains(variant); }
  [[nodiscard]] std::string state_of(const VariantResult& result, std::size_t variant) const;
  // That a racy variant's pass at this revision was not luck.
  [[nodiscard]] double confidence(const RevisionId& revision, std::size_t variant) const;
  // Rises whenever an answer overturns something that state() may have said.
  [[nodiscard]] int reversals() const { return reversals_; }
  // From then on, what is not known is untestable.
  [[nodiscard]] bool stopped() const { return stopped_; }

 private:
  struct Race {
    RaceRecord record;
    int launches_needed = 0;  // All clean, for a pass.
  };

  void ask(const RevisionQuery& query);
  void record(const RevisionQuery& query, std::size_t variant, VariantResult result);
  void note_race(std::size_t variant, const RaceRecord& seen);
  [[nodiscard]] int launches_owed(const RevisionId& revision, std::size_t variant) const;
  void settle_races(const RevisionId& revision, int steps_left);

  RevisionTester tester_;
  MeasuringRules rules_;
  int thorough_launches_;
  MeasurementTable table_;
  std::set<std::size_t> followed_;
  std::map<std::size_t, Race> races_;
  int reversals_ = 0;
  bool stopped_ = false;
};

}  // namespace kassay
