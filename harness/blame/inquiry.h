#pragma once

#include "harness/blame/blame.h"
#include "harness/blame/rules.h"

namespace kassay {

// The state of one finding's blame, which the steps below share.
struct Inquiry {
  Session& session;
  const BlameRequest& request;
  std::vector<BlameRules> rules;
  std::unique_ptr<Experiments> experiments;  // On the carried case, once there is one.
  Traced traced;                             // The finding's own variant, run again.
  BlamedFinding result;
  bool needs_control = false;  // The layer stands only if the kernel compiles in some other way.

  void conclude(const std::string& layer, const std::string& reason);
  [[nodiscard]] Control control_for(const CompilerSwitch& setting) const;
  // A change that cures is kept as a control, and the first that users can make is the workaround.
  Effect try_switch(const CompilerSwitch& setting);
  [[nodiscard]] bool good_compiler_cures();
  // Whether one of the kernel's files matches.
  [[nodiscard]] bool source_has(const std::string& pattern) const;
  // Adds them to the evidence.
  std::vector<CrossCheck> cross_check();
};

// Each concludes, or throws BlameOutOfTime.
void blame_compile_failure(Inquiry& inquiry);
void blame_host_result(Inquiry& inquiry);
void blame_gpu_result(Inquiry& inquiry);

// Names the flag or pass of a host compiler without which the fault goes away.
void find_host_pass(Inquiry& inquiry);

// Goes on with the generated code as a kernel of the next layer, if that shows the fault and `cure` cures it.
void carry_down(Inquiry& inquiry, const std::optional<CompilerSwitch>& cure);

// The name and version of the compiler that a layer is part of.
std::pair<std::string, std::string> compiler_of(const Inquiry& inquiry, const std::string& layer);
// Tries that compiler's newest release, and if that cures, looks for the first that does. Gives the newest's effect.
Effect try_newer_releases(Inquiry& inquiry, const std::string& layer);

}  // namespace kassay
