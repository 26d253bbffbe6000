#pragma once

#include <optional>

#include "harness/dependencies/contents.h"
#include "harness/results/results.h"
#include "harness/suite/invocation.h"
#include "harness/toolchains/binary.h"

namespace kassay {

inline constexpr int kBundleVersion = 1;
// The axis that a bundle's labels become.
inline constexpr const char* kLabelAxis = "compiler";

// Binaries compiled on one machine, to be run on another with no compiler. Each entry is a file of its own, so
// several processes may add to a bundle at once.
//   bundle.json             {"version": 1}
//   labels/*.json           a label, a suite, the compiler that built it and its sources' hashes
//   binaries/*              one serialised Binary for each label and kernel
//   index/*                 an empty file for each of those, so that a partial copy is noticed
//   files/ABSOLUTE/PATH     the suites, and the files that they name
class Bundle {
 public:
  // These throw UsageError.
  static Bundle open(const fs::path& folder);
  static Bundle open_or_create(const fs::path& folder);
  static bool is_bundle(const fs::path& folder) { return fs::is_regular_file(folder / "bundle.json"); }

  struct Part {
    std::string suite;
    fs::path suite_file;    // The bundle's copy.
    CompilerInfo compiler;  // With its label.
    // The kernel's files as their text names them, by their paths from the suite's folder. Older bundles have none.
    // Each binary also lists what its own compile read.
    Dependencies sources;
  };
  // By label, in the order of version numbers.
  [[nodiscard]] std::vector<Part> parts() const;

  void add_suite(const Suite& suite, const CompilerInfo& compiler, ContentHashes& contents) const;
  [[nodiscard]] fs::path file_for(const std::string& label, const Suite& suite, const VariantKeys& keys,
                                  ContentHashes& contents) const;
  // Says that a binary is coming, so that it is missed if it never does.
  void promise(const fs::path& file) const;
  // Whether the binary was promised, even if it was never added or has since been lost.
  [[nodiscard]] bool lists(const fs::path& file) const;

 private:
  explicit Bundle(fs::path folder) : folder_(std::move(folder)) {}

  fs::path folder_;
};

// One of a bundle's `sources` that is beside the `local` suite too, and differs.
std::optional<std::string> changed_source(const Dependencies& sources, const Suite& local, ContentHashes& contents);

}  // namespace kassay
