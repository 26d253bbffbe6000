#include "harness/execution/bundling.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include "harness/execution/variant_run.h"
#include "harness/support/error.h"
#include "harness/support/janitor.h"
#include "harness/support/text.h"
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
        workshop_(options, options.settings),
        schedule_(variants, options, [this](std::size_t index) { return add_binary(index); }) {}

  RunResults run() {
    const auto start = Clock::now();
    run_ = {.started = utc_now(), .settings = options_.settings};
    run_.settings.compile_only = true;
    run_.settings.label.clear();
    run_.variants.resize(variants_.size());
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
    run_.compiles = workshop_.compiles();
    run_.seconds = seconds_since(start);
    return std::move(run_);
  }

 private:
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
    Toolchain& toolchain = workshop_.toolchain_for(invocation.suite->kernel);
    const std::string target = Workshop::target_for(toolchain, invocation).first;
    const CompileJob job{invocation, target, workshop_.arch_for(target, invocation, "")};
    Binary binary = workshop_.compile(toolchain, job);
    if (!binary.failure && binary.plan.is_null()) {
      binary = failed_binary(Verdict::kError, "not bundled, since it cannot be replayed faithfully: " + binary.no_plan);
    }
    workshop_.add_code(toolchain, job, binary);
    CompilerInfo compiler = toolchain.info();
    compiler.label = options_.settings.label.empty() ? default_label(compiler) : options_.settings.label;
    // Even a refusal goes in, so that the run on the other machine shows what it did not test.
    bundle_.add(compiler.label, invocation, binary, workshop_.contents());
    const std::lock_guard lock(mutex_);
    if (std::ranges::count(run_.suites, invocation.suite->name, &SuiteInfo::name) == 0) {
      bundle_.add_suite(*invocation.suite, compiler);
      run_.suites.push_back({invocation.suite->name, invocation.suite->file, compiler.toolchain});
    }
    if (std::ranges::count(run_.compilers, compiler.identity, &CompilerInfo::identity) == 0) {
      run_.compilers.push_back(compiler);
    }
    return binary;
  }

  const std::vector<Variant>& variants_;
  const SweepOptions& options_;
  Bundle bundle_;
  Workshop workshop_;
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
    const TemporaryFolder memory;
    ContentHashes contents(memory.path());
    std::erase_if(variants, [&](const Variant& variant) {
      return !bundle.lists(label.empty() ? variant.params[kLabelAxis].get<std::string>() : label,
                           resolve(variant, target), contents);
    });
  }
  if (variants.empty()) {
    throw UsageError(
        folder.string() +
        ": nothing selected: the bundle holds none of these variants; was it made with --set or --target?");
  }
  return variants;
}

}  // namespace kassay
