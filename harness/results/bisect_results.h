#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "harness/results/results.h"
#include "harness/support/files.h"

namespace kassay {

inline constexpr int kBisectSchema = 1;

// A commit or a release. It holds all that RevisionBuilder needs to make the same compiler again.
struct Revision {
  std::string commit;  // The full hash, or the release's name.
  std::string subject;
  std::string date;  // The committer's, as 2026-01-31.
  // The rest is for a commit of a submodule.
  std::string submodule;                    // Its path.
  std::string superproject;                 // The outermost commit, whose tree is built.
  std::map<std::string, std::string> pins;  // Commits by path, in place of those which that tree pins.

  bool operator==(const Revision&) const = default;
};

// Ten digits of a hash, after the path of its submodule if it has one. A release keeps its name.
std::string short_name(const Revision& revision);

// Where compilers come from.
struct BuildRecipe {
  std::string repo;       // Absolute. Empty: revisions are releases.
  std::string command;    // Empty: nothing is built.
  double timeout = 7200;  // For one build, in seconds.
  bool clean = false;     // Start each build from a bare tree.
  // Clones by submodule path, for those that the repository lacks. An empty value leaves that submodule out.
  std::map<std::string, std::string> submodules;
  std::string package;  // If it is set, revisions are this package's versions, and pip installs them.
};

enum class TransitionKind { kRegression, kFix, kExposed, kMasked, kChanged };

std::string_view name_of(TransitionKind kind);
TransitionKind classify_transition(Verdict from, Verdict to);

struct TransitionSide {
  Revision revision;
  Verdict verdict = Verdict::kError;
  std::string signature;
  // One for each of the transition's variants. Their `artifacts` are under the bisection's folder.
  std::vector<VariantResult> results;
  std::vector<CompilerInfo> compilers;
};

struct Transition {
  TransitionKind kind = TransitionKind::kChanged;
  TransitionSide before;
  TransitionSide after;
  // Empty if `after.revision` is the culprit. Otherwise every revision that could be, oldest first.
  std::vector<Revision> suspects;
  std::vector<Revision> via;  // The merges and submodule moves that brought it in, outermost first.
  std::vector<std::string> variants;
  bool confirmed = false;            // Both sides were measured a second time.
  std::optional<double> confidence;  // For a race: that the passing side was not just lucky.
  std::string diff;                  // Of the generated code, unified.
  std::string diff_variant;
  std::vector<std::string> notes;

  [[nodiscard]] bool has_culprit() const { return suspects.empty(); }
  [[nodiscard]] bool is_of_code_alone() const {
    return before.verdict == Verdict::kCompiled && after.verdict == Verdict::kCompiled;
  }
};

struct TimelineVerdict {
  Verdict verdict = Verdict::kError;
  std::string signature;
};

struct TimelineEntry {
  Revision revision;
  // By variant. Between the ends, only variants that were seen to change are measured.
  std::map<std::string, TimelineVerdict> verdicts;
  std::string untestable;  // Why, if no variant could be told here.
  std::string build_log;   // Under the bisection's folder.
};

struct BisectResults {
  std::string version = KASSAY_VERSION;
  std::string started;
  double seconds = 0;
  std::string system;
  std::vector<DeviceInfo> devices;
  std::vector<SuiteInfo> suites;
  RunSettings settings;  // With {src}, {prefix} and {rev} not filled in.
  BuildRecipe recipe;
  Revision old_end;
  Revision new_end;
  std::int64_t revisions = 0;          // On the line from one end to the other, both counted.
  std::int64_t builds = 0;             // Started by this call.
  std::map<std::string, Json> params;  // By variant.

  std::vector<TimelineEntry> timeline;  // Every revision tried, oldest first.
  std::vector<Transition> transitions;  // Oldest first.
  std::vector<std::string> notes;
  std::vector<std::string> gaps;  // Why the search is not complete. Gives exit status 3.
  bool interrupted = false;
  std::string command;  // Repeats the search.
};

int exit_status(const BisectResults& results);

void to_json(Json& json, const Revision& revision);
void from_json(const Json& json, Revision& revision);
void to_json(Json& json, const Transition& transition);
void from_json(const Json& json, Transition& transition);
void to_json(Json& json, const BisectResults& results);
void from_json(const Json& json, BisectResults& results);

// Writes FOLDER/bisect.json.
void write_bisect_results(const BisectResults& results, const fs::path& folder);
// Takes a bisection's folder or its bisect.json. Throws UsageError if that is missing, damaged or of a newer schema.
BisectResults read_bisect_results(const fs::path& folder);

}  // namespace kassay
