#pragma once

#include <map>
#include <string>
#include <vector>

namespace kassay {

// One thing that was tried on a finding, and what came of it.
struct Evidence {
  std::string tried;    // "with `-Xptxas=-O0`"
  std::string outcome;  // "the fault goes away"
};

// Whose fault a finding is. An empty string is something that is not known.
struct Blame {
  // kernel, helion, triton, tilelang, inductor, llvm, nvvm, ptxas, host or unknown.
  std::string layer = "unknown";
  std::string reason;      // One sentence: why that layer, or why none.
  std::string compiler;    // The layer's name and version, such as "Triton 3.6.0".
  std::string arch;        // What it compiled for.
  std::string pass;        // Or the flag that stands for it.
  std::string function;    // The compiler's own, in which an assertion failed.
  std::string workaround;  // A flag or NAME=VALUE that was run, and made the fault go away.
  std::string fixed_in;    // The first newer release that is right, such as "3.7.0".
  std::vector<Evidence> evidence;
  std::map<std::string, std::string> attachments;  // Whole files by name: an MLIR reproducer, IR or PTX.

  [[nodiscard]] bool is_of_compiler() const { return layer != "kernel" && layer != "unknown"; }
};

}  // namespace kassay
