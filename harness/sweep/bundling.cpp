#include "harness/sweep/bundling.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include "harness/support/error.h"
#include "harness/support/janitor.h"
#include "harness/support/text.h"
#include "harness/sweep/variant_run.h"
#include "references/suggest.h"

namespace kassay {
namespace {

// "triton-3.6.0"
std::string default_label(const CompilerInfo& compiler) {
  std::string number;
  RE2::PartialMatch(compiler.version, R"(.*(?:^|\s)(\d+\.\d[\w.+]*))", &number);
  const std::string name =
      compiler.toolchain == "cuda" ? compiler.version.starts_with("nvcc") ? "nvcc" : "nvrtc" : compiler.toolchain;
  return number.empty() ? name : name + "-" + number;
}

class Bundler {
 public:
  Bundler(const std::vector<Variant>& variants, const SweepOptions& options, const fs::path& folder)
      : variants_(variants),
        options_(options),
        bundle_(Bundle::open_or_create(folder)),
        compilers_(options, options.settings),
        schedule_(variants, options, [this](std::size_t index) { return add_binary(index); }) {}

  RunResults run() {
    const auto start = Clock::now();
    run_ = {.started = utc_now(), .settings = options_.settings};
    run_.settings.compile_only = true;
    run_.settings.label.clear();
    run_.variants.resize(variants_.size());
    std::ranges::for_each(variants_, [this](const Variant& variant) { promise(variant); });
    schedule_.run([&](std::size_t index, SharedMemory& /*stage*/) {
      const Variant& variant = variants_[index];
      VariantResult result{
          .id = variant.id, .suite = variant.suite->name, .params = variant.params, .verdict = Verdict::kCompiled};
      if (const auto stored = schedule_.binary_for(index); stored->binary.failure) {
        report_compile_failure(stored->binary, *variant.suite, result);
        result.detail = printable(result.detail);
      }
      const std::lock_guard lock(mutex_);
      run_.variants[index] = result;
      if (options_.on_result) {
        options_.on_result(result);
      }
    });
    run_.compiles = compilers_.compiles();
    run_.seconds = seconds_since(start);
    return std::move(run_);
  }

 private:
  [[nodiscard]] CompilerInfo labelled(const Toolchain& toolchain) const {
    CompilerInfo compiler = toolchain.info();
    compiler.label = options_.settings.label.empty() ? default_label(compiler) : options_.settings.label;
    return compiler;
  }

  // Before any compile, so that a bundle which is left unfinished shows what it lacks.
  void promise(const Variant& variant) {
    const Suite& suite = *variant.suite;
    CompilerInfo compiler;
    try {
      compiler = labelled(compilers_.toolchain_for(suite.kernel));
    } catch (const std::runtime_error&) {
      return;  // Its compile meets the same failure, and reports it.
    }
    if (std::ranges::count(run_.suites, suite.name, &SuiteInfo::name) == 0) {
      bundle_.add_suite(suite, compiler, compilers_.contents());
      run_.suites.push_back({suite.name, suite.file, compiler.toolchain});
    }
    if (std::ranges::count(run_.compilers, compiler.identity, &CompilerInfo::identity) == 0) {
      run_.compilers.push_back(compiler);
    }
    bundle_.promise(compiler.label, resolve(variant, options_.settings.target), compilers_.contents());
  }

  std::shared_ptr<const StoredBinary> add_binary(std::size_t index) {
    Binary binary;
    try {
      binary = compile_into_bundle(resolve(variants_[index], options_.settings.target));
    } catch (const std::exception& error) {
      binary = failed_binary(Verdict::kError, error.what());
    }
    return std::make_shared<const StoredBinary>(
        Binary{.failure = binary.failure, .message = binary.message, .log = binary.log});
  }

  Binary compile_into_bundle(const Invocation& invocation) {
    Toolchain& toolchain = compilers_.toolchain_for(invocation.suite->kernel);
    const std::string target = Compilers::target_for(toolchain, invocation).first;
    const CompileJob job{invocation, target, compilers_.arch_for(target, invocation, "")};
    Binary binary = compilers_.compile(toolchain, job);
    if (!binary.failure && binary.plan.is_null()) {
      binary = failed_binary(Verdict::kError, "not bundled, since it cannot be replayed faithfully: " + binary.no_plan);
    }
    compilers_.add_code(toolchain, job, binary);
    // Even a refusal goes in, so that the run on the other machine shows what it did not test.
    bundle_.add(labelled(toolchain).label, invocation, binary, compilers_.contents());
    return binary;
  }

  const std::vector<Variant>& variants_;
  const SweepOptions& options_;
  Bundle bundle_;
  Compilers compilers_;
  Schedule schedule_;
  std::mutex mutex_;
  RunResults run_;
};

void add_label_axis(Suite& suite, const std::vector<Bundle::Part>& parts) {
  if (std::ranges::count(suite.axis_names(), kLabelAxis) > 0) {
    throw UsageError(fmt::format("{}: it has an axis named '{}' already, so choose one label with --label",
                                 suite.file.string(), kLabelAxis));
  }
  Axis axis{kLabelAxis, {}};
  for (const auto& part : parts) {
    if (part.suite == suite.name) {
      axis.points.push_back({{kLabelAxis, part.compiler.label}});
    }
  }
  if (axis.points.empty()) {
    throw UsageError(fmt::format("{}: the bundle holds nothing of this suite", suite.file.string()));
  }
  suite.axes.insert(suite.axes.begin(), std::move(axis));
}

void check_bundle_label(const std::string& label, const std::vector<Bundle::Part>& parts) {
  std::set<std::string> labels;
  for (const auto& part : parts) {
    labels.insert(part.compiler.label);
  }
  if (!label.empty() && !labels.contains(label)) {
    throw UsageError("--label: " + unknown_name("label", label, {labels.begin(), labels.end()}));
  }
}

// A bundle may hold only part of a suite. What it lacks for any other reason stays, and becomes an `error`: a label
// whose kernel was then changed, or a value that only --set asks for.
void drop_unbundled(std::vector<Variant>& variants, const Bundle& bundle, const std::string& label,
                    const std::string& target, const Selection& selection) {
  const TemporaryFolder memory;
  ContentHashes contents(memory.path());
  const auto parts = bundle.parts();
  const auto label_of = [&](const Variant& variant) {
    return label.empty() ? variant.params[kLabelAxis].get<std::string>() : label;
  };
  const auto asked_for = [&](const Variant& variant) {
    std::set<std::string> values;
    for (const auto& assignment : selection.overrides) {
      const std::string axis(trimmed(assignment.substr(0, assignment.find('='))));
      values.insert(axis + dump_json(variant.params.value(axis, Json())));
    }
    return values;
  };
  std::set<std::string> bundled;
  std::set<std::string> bundled_values;
  for (const auto& variant : variants) {
    if (bundle.lists(label_of(variant), resolve(variant, target), contents)) {
      bundled.insert(variant.id);
      bundled_values.merge(asked_for(variant));
    }
  }
  std::erase_if(variants, [&](const Variant& variant) {
    const bool outdated = std::ranges::any_of(parts, [&](const Bundle::Part& part) {
      return part.suite == variant.suite->name && part.compiler.label == label_of(variant) &&
             part.changed_source(*variant.suite, contents);
    });
    const bool only_asked_for = !bundled.empty() && !std::ranges::includes(bundled_values, asked_for(variant));
    return !bundled.contains(variant.id) && !outdated && !only_asked_for;
  });
}

}  // namespace

RunResults write_bundle(const std::vector<Variant>& variants, const SweepOptions& options, const fs::path& folder) {
  Janitor::instance();
  return Bundler(variants, options, folder).run();
}

std::vector<Variant> bundled_variants(const fs::path& folder, std::vector<Suite> suites, const std::string& label,
                                      const std::string& target, const Selection& selection) {
  const Bundle bundle = Bundle::open(folder);
  const auto parts = bundle.parts();
  check_bundle_label(label, parts);
  const bool whole_bundle = suites.empty();
  for (const auto& part : parts) {
    if (whole_bundle && (label.empty() || part.compiler.label == label) &&
        std::ranges::count(suites, part.suite, &Suite::name) == 0) {
      suites.push_back(load_suite(part.suite_file));
    }
  }
  for (auto& suite : suites) {
    if (label.empty()) {
      add_label_axis(suite, parts);
    }
  }
  std::vector<Variant> variants = select_variants(std::move(suites), selection);
  if (whole_bundle) {
    drop_unbundled(variants, bundle, label, target, selection);
  }
  if (variants.empty()) {
    throw UsageError(
        folder.string() +
        ": nothing selected: the bundle holds none of these variants; was it made with --set or --target?");
  }
  return variants;
}

}  // namespace kassay
