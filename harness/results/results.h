#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "harness/dependencies/dependencies.h"
#include "harness/results/investigation.h"
#include "harness/results/verdict.h"
#include "harness/support/json.h"

namespace kassay {

// Where an output is wrong. The output is seen as rows (all leading axes) by columns (the last axis), and cut
// evenly into a coarse grid.
struct ErrorMap {
  std::string output;
  std::int64_t rows = 0;
  std::int64_t columns = 0;
  std::int64_t grid_rows = 0;
  std::int64_t grid_columns = 0;
  std::vector<int> percent_wrong;  // By cell, row-major, rounded up.
};

// A variant in one of RunResults::earlier.
struct PastResult {
  int run = 0;
  Verdict verdict = Verdict::kError;
  float error_ratio = -1;  // Negative: not measured.
  float kernel_seconds = -1;
};

// One output of a variant, or another arg that the kernel damaged.
struct OutputResult {
  std::optional<double> smallest_error;  // As in VariantResult, which has the largest of these.
  bool wrong = false;
  std::string signature;  // If it is wrong. The variant's own signature is that of the first fault found.
  std::string detail;
};

struct VariantResult {
  std::string id;
  std::string suite;
  Json params = Json::object();
  Verdict verdict = Verdict::kError;
  std::string signature;  // Findings only. Wrong and flaky results of one fault share it.
  std::string detail;
  std::vector<std::string> notes;

  bool derived = false;  // Exploring added it.
  std::string trait;     // For a finding on it: what makes the difference, such as "n = 1".
  std::string where;     // And the condition that would put it out of contract.
  // The ids of the variants that its process must have run first, for the finding to show.
  std::vector<std::string> earlier_calls;

  std::string compiler;  // The `identity` of one of RunResults::compilers.
  std::string device;    // "cpu", a GPU's name, or empty if nothing ran.
  std::string log;       // The compiler's or kernel's output, abridged; findings and errors only.
  // A folder under the run's own, with log.txt, the generated code (the files named in `code`) and any dump.
  std::string artifacts;
  std::vector<std::string> code;

  std::string input_kind;  // The first kind of input that failed.
  int input_draw = 0;      // Which further draw of that kind it was, from 1, if it was one.
  std::string output;      // The arg at fault.
  // Kinds of input that could not be drawn, and what further draws were too few for.
  std::vector<std::string> inputs_left_out;
  std::optional<ErrorMap> error_map;
  int launches = 0;
  int failed_launches = 0;
  bool needs_contention = false;  // Only launches under contention failed.
  std::string output_hash;        // Of the outputs of the first launch on every kind of input.
  // Equal only if binary, launch, inputs, reference and device all are. Empty where that cannot be known.
  std::string fingerprint;

  std::optional<double> error_ratio;     // The largest error sampled, as a share of its bound.
  std::optional<double> smallest_error;  // Relative; an error this large in any one element would have been seen.
  std::map<std::string, OutputResult> outputs;
  // For a function reference with no declared precision: the tightest rounding model that the kernel meets, and its
  // place among the models, where a higher one is looser.
  std::string precision_met;
  int precision_rank = 0;
  std::optional<double> kernel_seconds;  // With --time.

  std::string change;  // Against a baseline or history: new, fixed, changed or same.
  std::string known;   // The link of the known issue that accepts this finding: each of its faults, if it has several.
  std::map<std::string, std::string> known_signatures;  // If it has several: the links of those accepted, by signature.

  std::optional<Verdict> was;  // The earlier result, where `change` is not "same".
  std::string was_signature;
  std::vector<std::string> was_other_signatures;  // Of the other outputs that were wrong.
  std::string was_precision;                      // The earlier precision_met, if that was tighter.
  std::string since;                              // When the first run with this finding started.
  std::string fine_revision;         // The compiler's revision when it was last fine, or else last failed otherwise.
  bool unsteady = false;             // It has come and gone over recent runs.
  std::optional<double> crept_from;  // The earlier error_ratio, if that has since grown markedly.
  std::vector<PastResult> past;      // Oldest first. Not in results.json: the history holds it.
};

struct CompilerInfo {
  std::string toolchain;
  std::string path;
  std::string version;
  std::string identity;  // A hash of its contents.
  std::string label;     // Its name in a bundle.
  std::map<std::string, std::string> versions;
};

struct DeviceInfo {
  std::string name;
  std::string arch;
  std::string driver;
};

struct SizesTried {
  std::int64_t least = 0;
  std::int64_t most = 0;
  std::int64_t divisor = 0;  // The greatest that they have in common.
};

// What the variants of a suite that were launched and judged had between them.
struct Coverage {
  std::map<std::string, SizesTried> sizes;
  std::map<std::string, bool> traits;  // Each that applies to the suite, with whether a variant had it.
  std::int64_t unjudged = 0;           // Derived variants that told nothing.
};

struct SuiteInfo {
  std::string name;
  std::string file;  // Absolute.
  std::string toolchain;
  Dependencies sources;  // The user's files that its results came from, by their paths from the suite's folder.
  std::vector<std::string> where;
  Coverage coverage;
};

// What decides verdicts, and so what it takes to repeat a run.
struct RunSettings {
  std::map<std::string, std::string> compilers;  // By toolchain.
  std::map<std::string, std::string> environment;
  std::vector<std::string> overrides;  // --set, as typed.
  std::vector<std::string> inputs;     // Kinds of input; empty means the suite's own.
  std::uint64_t seed = 0;
  double timeout = 120;
  int launches = 3;     // On each kind of input.
  double must_see = 0;  // A pass that would miss a relative error of this size is inconclusive. 0: the suite's own.
  bool compile_only = false;
  bool explore = false;
  bool replay = false;  // Launch a DSL's binary directly, not through its runtime.
  std::string arch;     // Empty: the device's.
  std::string target;   // Empty: the suite's.
  std::string bundle;   // Take binaries from this folder and compile nothing.
  std::string label;    // Whose binaries in it; empty means each variant's `compiler` axis.
};

struct Shard {
  int index = 1;
  int count = 1;
  std::string sweep;                // A hash of all the shards' variants, their suites and the seed.
  std::int64_t sweep_variants = 0;  // In all shards together.
};

// A variant that an earlier run tested and this one did not.
struct LostVariant {
  std::string id;
  std::string suite;
  Verdict was = Verdict::kPass;
  std::string now;  // "missing", "unsupported", "not run" or "without its GPU".
};

struct PastRun {
  std::string started;
  std::string revision;
};

struct RunResults {
  std::string version = KASSAY_VERSION;
  std::string started;
  double seconds = 0;
  std::string system;  // The operating system and processor.
  RunSettings settings;
  Shard shard;
  bool interrupted = false;
  std::int64_t compiles = 0;  // Not served from the cache.
  std::vector<SuiteInfo> suites;
  std::vector<CompilerInfo> compilers;
  std::vector<DeviceInfo> devices;
  std::vector<VariantResult> variants;
  // Why the run cannot be called clean though it has no finding, such as a missing shard. Gives exit status 3.
  std::vector<std::string> gaps;

  std::string selection;          // The --only and --set options that left variants out on purpose.
  bool incomplete = false;        // A merge that lacks a shard: exit status 3, whatever it found.
  std::string series;             // Its line in a history; in a nightly run, the compiler's name.
  std::string revision;           // The commit that the compiler was built from, if kassay built it.
  std::vector<PastRun> earlier;   // The runs that it was compared with, oldest first.
  std::vector<LostVariant> lost;  // Gives exit status 3.
  // Worth reading, but with no bearing on the exit status, such as a known issue that no longer occurs.
  std::vector<std::string> notices;
  std::vector<Investigation> investigations;
};

std::map<Verdict, std::int64_t> count_verdicts(const RunResults& run);
int exit_status(const RunResults& run);
// Of several runs together: an interruption outweighs a finding, and a finding anything else.
int exit_status(std::span<const RunResults> runs);
// Not a shard, not interrupted, and not a merge that lacks a shard.
bool is_whole_sweep(const RunResults& run);

}  // namespace kassay
