#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "harness/descriptors/descriptor.h"
#include "harness/suite/formula.h"
#include "harness/suite/input_kind.h"

namespace kassay {

inline constexpr int kSuiteVersion = 1;
// The most variants that exploring adds to a suite which gives no number.
inline constexpr int kMostDerived = 100;

enum class Role { kIn, kOut, kInOut, kScratch, kHidden, kClobbered };

std::string_view name_of(Role role);

// `file.py:name` or `file.cpp:name`.
struct UserFunction {
  enum class Language { kPython, kCpp };

  Language language = Language::kPython;
  fs::path file;
  std::string name;
  std::vector<fs::path> sources;  // `file` and its local helpers.

  // `test_file.py::test_name`: what that test gives to `kassay.check`.
  [[nodiscard]] bool is_of_check() const { return language == Language::kPython && name.starts_with(':'); }
};

struct Specials {
  bool nan = false;
  bool inf = false;
  bool subnormal = false;
  bool negative_zero = false;  // Each of the others brings it too.

  [[nodiscard]] bool any() const { return nan || inf || subnormal || negative_zero; }
};

struct ArgSpec {
  std::string name;
  Place place;
  Role role = Role::kIn;
  Formula dtype;
  std::optional<Formula> shape;  // None: a scalar.
  std::optional<Formula> strides;
  std::optional<Formula> offset;
  std::optional<Formula> when;
  std::optional<Formula> min;
  std::optional<Formula> max;
  std::optional<Formula> fill;
  std::optional<Formula> value;
  std::optional<Formula> defined;
  std::optional<UserFunction> value_function;
  std::optional<UserFunction> accept;  // It judges the output, in place of the reference.
  fs::path file;
  fs::path example;
  std::string alias;
  Specials specials;                    // As declared. Arg::specials has those of a variant.
  std::set<std::int64_t> told_strides;  // Each N for which the kernel is given stride(arg, N).
  std::optional<int> returned;
  bool unordered = false;
  bool rows_apart = false;  // If unordered: elements may move only along the last axis.

  [[nodiscard]] bool is_checked() const { return role == Role::kOut || role == Role::kInOut; }
};

struct KernelSpec {
  const ToolchainDescriptor* descriptor = &adapter_descriptor();
  std::string toolchain;  // What results and --compiler call it: for a user's adapter, its file's stem.
  fs::path adapter;       // That file.
  Place place;
  std::string source;  // An absolute path, or a module's name.
  Template entry;
  std::optional<UserFunction> call;
  std::optional<Template> launcher;
  std::vector<fs::path> include;
  Setting params;
  Setting options;
  std::vector<Template> flags;
  std::optional<Formula> grid;
  std::optional<Formula> block;
  std::optional<Formula> shared_bytes;
  std::optional<Setting> target;
  std::string arch;  // The one architecture that it needs.
  // Those of the descriptor's whose `source` pattern its files match.
  std::vector<const PrecisionRule*> precision_rules;

  [[nodiscard]] bool is_native() const { return descriptor->language != Language::kPython; }
  // Whether it is host code that gets tensors, and so sees their shapes and strides.
  [[nodiscard]] bool is_wrapper() const { return call || descriptor->entry_is_wrapper; }
};

inline KernelSpec kernel_of(const ToolchainDescriptor& descriptor) {
  return {.descriptor = &descriptor, .toolchain = descriptor.name};
}

struct Axis {
  std::string name;
  std::vector<Json> points;  // Objects: {name: value}, or the values that move together.
};

// The values that exploring may give an axis or a scalar arg. Both ends are numbers, and inclusive.
struct AxisRange {
  Json low;
  Json high;
};

struct ReferenceEntry {
  std::string name;
  Formula formula;
};

struct Suite {
  fs::path file;     // Absolute.
  std::string hash;  // Of its text.
  std::string name;
  KernelSpec kernel;
  std::vector<Axis> axes;
  std::vector<Formula> where;
  std::vector<ArgSpec> args;
  std::vector<ReferenceEntry> reference;
  std::optional<UserFunction> reference_function;
  // Outputs' values with their bounds, in place of a reference. No file sets them: a reduced kernel has its control's.
  std::map<std::string, ValuePtr> answers;
  bool is_replayed = false;  // As under --replay. No file sets this either.
  std::vector<std::pair<std::string, Setting>> precision;
  std::vector<InputKind> inputs;            // Empty: all that apply.
  std::vector<std::string> unsupported_if;  // RE2 syntax.
  double must_see = 0;                      // 0: none.
  int explore = 0;                          // The most variants to derive, even without --explore.
  std::map<std::string, AxisRange> ranges;
  std::uint64_t seed = 0;  // Added to the run's.

  // The axes that its inputs and reference may depend on, other than through shapes, dtypes and scalars.
  std::set<std::string> reference_axes;

  // The names that its variants' params have.
  [[nodiscard]] std::vector<std::string> axis_names() const;
  // Its reference, and those of its args.
  [[nodiscard]] std::vector<const UserFunction*> functions() const;
  // The files besides the kernel that its inputs and reference come from.
  [[nodiscard]] std::vector<fs::path> data_files() const;
  // The kernel's source and wrapper with their local helpers, unless it is a module named for Python to find.
  [[nodiscard]] std::vector<fs::path> kernel_files() const;
};

using SuitePtr = std::shared_ptr<const Suite>;

// These throw UsageError with `file:line:` and the cause.
Suite load_suite(const fs::path& file);
Suite parse_suite(const std::string& bytes, const fs::path& file);
// Folders are searched for .yaml and .yml files. Two suites may not share a name.
std::vector<Suite> load_suites(const std::vector<fs::path>& files_or_folders);

}  // namespace kassay
