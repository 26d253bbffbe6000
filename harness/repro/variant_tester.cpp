#include "harness/repro/variant_tester.h"

#include <fmt/format.h>

#include <algorithm>

#include "harness/results/faults.h"
#include "harness/suite/npy.h"
#include "harness/support/hash.h"
#include "harness/support/interrupt.h"
#include "harness/support/text.h"

namespace kassay {
namespace {

constexpr int kFlakyLaunches = 24;

// What a sweep may spend on starting workers, which then last for the session.
double start_up_seconds(const Suite& suite) { return suite.kernel.is_native() ? 5 : 30; }

Template literal_flag(const std::string& flag) {
  const auto text = replace_all(replace_all(flag, "{", "{{"), "}", "}}");
  return Template(YamlNode{.kind = YamlNode::Kind::kScalar, .scalar = text, .quoted = true});
}

}  // namespace

bool fails_to_compile(const VariantResult& finding) {
  return is_compile_failure(finding.verdict) ||
         (finding.verdict == Verdict::kTimeout && contains(finding.signature, "compil"));
}

VariantResult focused_on(VariantResult result, const std::string& signature) {
  if (const auto fault = find_fault(result, signature); fault && result.signature != signature) {
    result.verdict = fault->verdict;
    result.detail = std::string(fault->detail);
    result.signature = signature;
    result.output.clear();
  }
  return result;
}

bool VariantTester::has_time() const { return deadline_after(last_seconds_) < deadline_; }

SuitePtr VariantTester::suite_of(const EditedVariant& edited) const {
  if (edited.candidate.dropped_flags.empty() && edited.added_flags.empty() && edited.inputs.empty()) {
    return edited.suite;
  }
  auto suite = std::make_shared<Suite>(*edited.suite);
  suite->kernel.flags.clear();
  for (std::size_t i = 0; i < edited.suite->kernel.flags.size(); ++i) {
    if (!edited.candidate.dropped_flags.contains(i)) {
      suite->kernel.flags.push_back(edited.suite->kernel.flags[i]);
    }
  }
  std::ranges::transform(edited.added_flags, std::back_inserter(suite->kernel.flags), literal_flag);
  for (auto& arg : suite->args) {
    if (const auto input = edited.inputs.find(arg.name); input != edited.inputs.end()) {
      const auto bytes = to_npy(*input->second, input->second->dtype);
      arg.file = inputs_.path() / (hash_text(bytes) + ".npy");
      arg.min = arg.max = std::nullopt;
      write_file(arg.file, bytes);
      suite->hash = Hasher().add(suite->hash).add(arg.name).add(bytes).digest();
    }
  }
  return suite;
}

std::optional<Variant> VariantTester::variant_of(const EditedVariant& edited) const {
  return variant_at(suite_of(edited), edited.candidate.params);
}

RunResults VariantTester::run(const std::vector<EditedVariant>& edits, SweepOptions options) {
  const double start_up = start_up_seconds(*edits.front().suite);
  auto& settings = options.settings;
  settings.compile_only = settings.compile_only || fails_to_compile(finding_);
  options.earlier_calls = !finding_.earlier_calls.empty();
  if (!finding_.input_kind.empty()) {
    settings.inputs = {finding_.input_kind};
  }
  if (finding_.verdict == Verdict::kFlaky) {
    settings.launches = std::max(settings.launches, kFlakyLaunches);
  }
  // A size that the kernel was not made for may hang it, and must not use up the whole budget.
  if (first_seconds_ && finding_.verdict != Verdict::kTimeout) {
    settings.timeout = std::min(settings.timeout, start_up + 3 * *first_seconds_);
  }

  std::vector<Variant> variants;
  std::vector<std::size_t> owners;
  for (std::size_t i = 0; i < edits.size(); ++i) {
    if (auto variant = variant_of(edits[i])) {
      variant->id += fmt::format("#{}", i);
      variants.push_back(std::move(*variant));
      owners.push_back(i);
    }
  }
  const auto start = Clock::now();
  RunResults run = variants.empty() ? RunResults{} : session_.sweep(variants, options);
  throw_if_interrupted();
  last_seconds_ = seconds_since(start);
  if (!first_seconds_) {
    first_seconds_ = last_seconds_;
    last_seconds_ = std::max(last_seconds_ - start_up, 0.0);
  }

  std::vector<VariantResult> results(edits.size(), {.detail = "the suite no longer has this variant"});
  for (std::size_t i = 0; i < run.variants.size(); ++i) {
    results[owners.at(i)] = focused_on(std::move(run.variants[i]), finding_.signature);
  }
  run.variants = std::move(results);
  return run;
}

std::string VariantTester::choose_input_kind(const EditedVariant& edited, const SweepOptions& options) {
  std::string recorded = finding_.input_kind;
  for (const InputKind kind : input_kinds(resolve(*variant_of(edited)), options.settings.inputs)) {
    finding_.input_kind = name_of(kind);
    if (has_time() && shows_fault(run({edited}, options).variants.front())) {
      return finding_.input_kind;
    }
  }
  return recorded;
}

bool VariantTester::shows_fault(const VariantResult& result) const {
  return is_finding(result.verdict) && result.signature == finding_.signature;
}

// One kind of input can be too weak to give `pass`. It was still enough to show the fault, so holding up to it counts.
bool VariantTester::is_fine(const VariantResult& result) const {
  return result.verdict == Verdict::kPass || result.verdict == Verdict::kInconclusive ||
         (result.verdict == Verdict::kCompiled && fails_to_compile(finding_));
}

}  // namespace kassay
