#include "harness/results/blame_line.h"

namespace kassay {

std::string blame_line(const Blame& blame) {
  std::string line = "layer " + blame.layer;
  if (blame.layer == "kernel") {
    return line + ": not a compiler bug, and not to be filed";
  }
  if (!blame.pass.empty()) {
    line += ", pass " + blame.pass;
  }
  if (!blame.is_of_compiler()) {
    line += ": the evidence does not decide";
  }
  if (!blame.workaround.empty()) {
    line += "; goes away with " + blame.workaround;
  }
  if (!blame.fixed_in.empty()) {
    line += "; already fixed in " + blame.fixed_in;
  }
  return line;
}

}  // namespace kassay
