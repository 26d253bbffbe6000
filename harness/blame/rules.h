#pragma once

#include <string>
#include <vector>

#include "harness/descriptors/descriptor.h"
#include "harness/support/process.h"

namespace kassay {

// A setting of a compiler that turns part of it off.
struct CompilerSwitch {
  std::string layer;  // Which part. Empty if it is only good as a workaround.
  std::vector<std::string> flags;
  Environment environment;
  std::string workaround;  // How users write it, if not as it is.
  std::string pass;        // What it turns off, if that is one feature of the layer.
};

// A compile failure whose log matches is that layer's. The pattern's group, if it has one, is the pass.
struct FailureRule {
  std::string pattern;
  std::string layer;
  bool may_be_refusal = false;  // The compiler also stops in this way on a kernel that is invalid.
};

// What blame knows of one compiler. For a Python toolchain it is `repro.blame` in its descriptor: see docs/blame.md.
struct BlameRules {
  std::string layer;
  std::string name;
  std::string package;
  std::vector<CompilerSwitch> switches;
  CompilerSwitch other_ptxas;  // With {} for its path.
  std::string other_target;
  std::string kernel_warnings;
  std::string promises;     // A pattern for source that tells the compiler what it cannot check.
  std::string own_threads;  // A pattern for source that does its own synchronising. Empty: any may.
  std::vector<FailureRule> failures;
};

// The toolchain's own, and then those of the one whose code it generates. Empty for a user's adapter.
std::vector<BlameRules> blame_rules_of(const ToolchainDescriptor& toolchain);

}  // namespace kassay
