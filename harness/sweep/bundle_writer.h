#pragma once

#include "harness/sweep/binary_source.h"

namespace kassay {

// Puts a sweep's binaries into the bundle that SweepOptions::into_bundle names.
class BundleWriter {
 public:
  // Lists every variant before any compile, so that a bundle which is left unfinished shows what it lacks.
  BundleWriter(const std::vector<Variant>& variants, const SweepOptions& options, Compilers& compilers);

  // Even a failure goes in, so that the run on the other machine shows what it did not test. A binary that cannot be
  // replayed faithfully becomes one.
  void add(const Job& job, const CompileJob& compile, Binary& binary);

 private:
  [[nodiscard]] CompilerInfo labelled(CompilerInfo compiler) const;

  std::string label_;
  Compilers& compilers_;
  Bundle bundle_;
};

}  // namespace kassay
