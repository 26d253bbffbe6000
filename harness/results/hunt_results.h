#pragma once

#include <set>

#include "harness/results/results.h"
#include "harness/support/files.h"

namespace kassay {

inline constexpr int kHuntSchema = 1;
inline constexpr const char* kHuntFile = "hunt.json";

using Constructs = std::set<std::string>;
using Counts = std::map<std::string, std::int64_t>;

// All the programs that fail for one reason.
struct HuntCause {
  std::string name;                   // Of its suite.
  VariantResult result;               // Of that suite.
  std::int64_t programs = 0;          // 0: an earlier hunt found it, and this one has not met it.
  std::vector<std::int64_t> numbers;  // The first few of them.
  std::string suite;                  // These two are paths from the hunt's folder.
  std::string report;
  bool reduced = false;     // As far as it will go.
  bool guessed = false;     // There was no time to reduce it, so it may be another cause under a name of its own.
  bool confirmed = false;   // The report's program was run, and showed the fault.
  bool is_elusive = false;  // Its suite was run for a report, and did not show the fault.
  bool is_new = true;       // The baseline lacks it.
  std::int64_t lines = 0;   // Of the kernel.
  Constructs constructs;    // What is left in it. Empty if there was no time to reduce it at all.
  Constructs detailed_constructs;
  std::string layer = "unknown";
  std::string pass;
  std::string workaround;
  std::string fixed_in;
};

// With the seed, enough to make the program again.
struct HuntFailure {
  std::int64_t number = 0;
  std::vector<Constructs> avoided;  // What steering took out of it, in order.
  std::set<int> functions;          // The places of those that were run. Empty: all.
  bool fails_in_passes = false;     // A watched compile shows it.
  VariantResult result;
};

// It changes only between rounds, so that how far the search has run ahead has no bearing on it.
struct Steering {
  std::vector<Constructs> avoided;
  Constructs favoured;
};

struct HuntCoverage {
  Counts constructs;          // Programs that have each, in detail.
  std::int64_t measured = 0;  // Programs whose passes were watched.
  Counts passes;              // How many of them each optional pass changed.
  // For each construct, the same of the measured programs that have it. The empty name counts those programs.
  std::map<std::string, Counts> passes_by_construct;
};

// hunt.json. It is also all that --resume needs.
struct HuntResults {
  std::string toolchain;
  std::string mode;
  RunSettings settings;
  Shard shard;
  std::vector<CompilerInfo> compilers;
  std::vector<DeviceInfo> devices;
  double seconds = 0;
  std::int64_t programs = 0;
  std::int64_t functions = 0;
  std::int64_t next_number = 0;
  std::map<Verdict, std::int64_t> counts;
  Counts refusals;  // By message.
  std::vector<HuntCause> causes;
  std::vector<std::string> fixed;    // The baseline's causes whose suites now pass.
  std::vector<HuntFailure> waiting;  // Their causes are not known yet.
  // By the count of programs from which each holds. A round is drawn before the one ahead of it has ended.
  std::map<std::int64_t, Steering> steering;
  HuntCoverage coverage;
  std::vector<std::string> gaps;  // As in RunResults.
  bool incomplete = false;        // A merge that lacks a shard.
  bool interrupted = false;       // Also while it runs.
};

// A finding that fails the hunt: it was met, and is no known issue.
inline bool is_open(const HuntCause& cause) { return cause.programs > 0 && cause.result.known.empty(); }
// Of some program, or of the compiler at all.
bool could_not_tell(const HuntResults& hunt);
int exit_status(const HuntResults& hunt);

bool holds_hunt(const fs::path& folder);
std::string hunt_text(const HuntResults& hunt);
void write_hunt(const HuntResults& hunt, const fs::path& folder);
// Throws UsageError if hunt.json is missing, damaged or of a newer schema.
HuntResults read_hunt(const fs::path& folder);

}  // namespace kassay
