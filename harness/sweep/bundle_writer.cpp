#include "harness/sweep/bundle_writer.h"

#include <re2/re2.h>

#include <set>

namespace kassay {
namespace {

// "nvcc-13.0.88"
std::string default_label(const CompilerInfo& compiler) {
  std::string name = compiler.toolchain;
  if (compiler.version.starts_with("nvcc ")) {
    name = "nvcc";
  } else if (compiler.version.starts_with("NVRTC ")) {
    name = "nvrtc";
  }
  std::string number;
  RE2::PartialMatch(compiler.version, R"(.*(?:^|\s)(\d+\.\d[\w.+]*))", &number);
  return number.empty() ? name : name + "-" + number;
}

}  // namespace

BundleWriter::BundleWriter(const std::vector<Variant>& variants, const SweepOptions& options, Compilers& compilers)
    : label_(options.settings.label), compilers_(compilers), bundle_(Bundle::open_or_create(options.into_bundle)) {
  std::set<const Suite*> added;
  for (const auto& variant : variants) {
    const Suite& suite = *variant.suite;
    CompilerInfo compiler;
    try {
      compiler = labelled(compilers.toolchain_for(suite.kernel).info());
    } catch (const std::runtime_error&) {
      continue;  // Its job meets the same failure, and reports it.
    }
    if (added.insert(&suite).second) {
      bundle_.add_suite(suite, compiler, compilers.contents());
    }
    bundle_.promise(
        bundle_.file_for(compiler.label, suite, keys_on(variant, options.settings.target), compilers.contents()));
  }
}

CompilerInfo BundleWriter::labelled(CompilerInfo compiler) const {
  compiler.label = label_.empty() ? default_label(compiler) : label_;
  return compiler;
}

void BundleWriter::add(const Job& job, const CompileJob& compile, Binary& binary) {
  const Suite& suite = *job.invocation.suite;
  if (!binary.failure && binary.plan.is_null()) {
    binary = failed_binary(Verdict::kError, "not bundled, since it cannot be replayed faithfully: " + binary.no_plan);
  }
  compilers_.add_code(*job.route.toolchain, compile, binary);
  Binary entry = binary;
  entry.depends =
      compilers_.sources_of(job.invocation, job.route.compiler, binary).relative_to(suite.file.parent_path());
  write_file(bundle_.file_for(labelled(job.route.compiler).label, suite, job.keys, compilers_.contents()),
             serialise(entry));
}

}  // namespace kassay
