#pragma once

#include <stdexcept>
#include <string>
#include <vector>

#include "harness/repro/control.h"
#include "harness/results/blame.h"

namespace kassay {

// A variant, the compiler that it fails under, and how it fails.
struct FailingCase {
  EditedVariant variant;
  VariantResult finding;
  SweepOptions options;
};

// What a change to the compile does to the fault.
enum class Effect { kCures, kStays, kRefused, kOther };

// One run of a variant, with all that its compile left.
struct Traced {
  VariantResult result;
  CompilerInfo compiler;
  std::string log;
  std::vector<std::pair<std::string, std::string>> files;  // Names and texts, as they were made.

  // A program of several kernels has a file of one name for each.
  [[nodiscard]] std::vector<std::string> each(const std::string& name) const;
};

struct BlameOutOfTime : std::runtime_error {
  BlameOutOfTime() : std::runtime_error("the time ran out") {}
};

// Runs one failing case in other ways. A `try_` function throws BlameOutOfTime in place of starting after the deadline.
class Experiments {
 public:
  Experiments(Session& session, FailingCase failing, Clock::time_point deadline);

  [[nodiscard]] const FailingCase& failing() const { return failing_; }
  [[nodiscard]] const ToolchainDescriptor& toolchain() const { return *failing_.variant.suite->kernel.descriptor; }
  [[nodiscard]] const VariantTester& tester() const { return tester_; }

  Traced trace(const std::vector<std::string>& flags, bool compile_only = false);
  // In parallel. None may have a compiler of its own.
  std::vector<Effect> try_each(const std::vector<Control>& changes);
  // Also adds it to the evidence.
  Effect try_one(const Control& change, Blame& blame);
  void require_time() const;

  [[nodiscard]] Control with_environment(const Environment& variables) const;
  [[nodiscard]] Effect effect_of(const VariantResult& result) const;

 private:
  FailingCase failing_;
  VariantTester tester_;
  Clock::time_point deadline_;
};

Control with_flags(const std::vector<std::string>& flags);

}  // namespace kassay
