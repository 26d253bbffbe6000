#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "harness/results/bisect_results.h"
#include "harness/results/blame.h"

namespace kassay {

// One run of a repro's run.sh.
struct ReproRun {
  std::string compiler;  // Its version.
  int status = 2;
  std::string output;
};

// The repro run in another way, to tell whose bug it is.
struct CrossCheck {
  std::string check;
  std::string outcome;
  std::string output;  // Only where the check found something.
  bool blames_kernel = false;
  bool fails_without_compiler = false;  // The compiler in question took no part, and the fault was still there.
};

struct VersionVerdict {
  std::string version;
  std::string verdict;
  std::string signature;
};

// How a compiler's tracker wants a report laid out.
struct IssueForm {
  struct Section {
    std::string heading;
    std::vector<std::string> parts;  // Named as in docs/repro.md.
  };

  std::string title_prefix;
  std::vector<Section> sections;  // Empty: the general form.
};

// All that a bug report says. Only `folder` holds a path of this machine.
struct ReproReport {
  std::string suite;
  Verdict verdict = Verdict::kError;
  std::string signature;
  std::filesystem::path folder;
  bool confirmed = false;  // run.sh was run here, and showed the fault.
  std::string trouble;     // Otherwise, why not.

  Blame blame;
  // Other findings with the same cause, as suite and signature. They get no report of their own.
  std::vector<std::pair<std::string, std::string>> same_cause;

  std::string toolchain;   // That of the program.
  std::string found_with;  // The toolchain of the suite, if the fault was carried down from it.
  IssueForm form;
  std::string symptom;
  std::string condition;
  Json found_at = Json::object();  // The axes of the variant that the sweep found,
  Json params = Json::object();    // and of the one in the program.
  std::string control;             // What passes in its place, such as "threads = 128". Empty: nothing known.
  bool control_passed = false;     // In the program itself.
  bool exact = false;              // Every expected value is one number.
  std::vector<std::string> notes;

  std::vector<VersionVerdict> versions;  // Oldest first.
  std::vector<Transition> transitions;   // Those that this fault is one side of, oldest first.
  std::vector<std::pair<std::string, std::string>> environment;
  std::vector<CrossCheck> cross_checks;

  std::string program_name;  // Empty if no program could be written.
  std::string program;
  std::string source_name;  // With no program: the kernel's own text, reduced.
  std::string source;
  bool spares_gpu = false;  // It is about a kernel for a GPU, and needs none.
  std::string script;
  std::vector<std::string> other_files;
  std::optional<ReproRun> bad_run;
  std::optional<ReproRun> good_run;
};

}  // namespace kassay
