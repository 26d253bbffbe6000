// Blames a wrong result or a crash of CUDA C++, or of a kernel that a Python toolchain compiles.
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <re2/re2.h>

#include "harness/blame/inquiry.h"
#include "harness/repro/cross_checks.h"
#include "harness/support/text.h"
#include "harness/sweep/decide.h"

namespace kassay {
namespace {

// The order of the steps is from the most certain evidence to the least. Each returns true if it concluded.
class GpuBlamer {
 public:
  explicit GpuBlamer(Inquiry& inquiry)
      : inquiry_(inquiry),
        blame_(inquiry.result.blame),
        lowest_(inquiry.rules.back()),
        is_cuda_(inquiry.experiments->toolchain().language == Language::kCudaCpp) {}

  void run() {
    if (blame_kernel() || blame_generator() || refuse_to_guess() || blame_ptxas()) {
      return;
    }
    if (is_cuda_) {
      blame_cuda();
    } else if (!blame_pass_or_llvm() && !blame_by_comparison()) {
      inquiry_.conclude("unknown", "No pass, switch, interpreter or release gets it right.");
    }
  }

 private:
  bool conclude(const std::string& layer, const std::string& reason) {
    inquiry_.conclude(layer, reason);
    return true;
  }

  bool conclude_and_try_releases(const std::string& layer, const std::string& reason) {
    inquiry_.conclude(layer, reason);
    try_newer_releases(inquiry_, layer);
    return true;
  }

  // What came of the cross-check that runs the kernel without this layer. Empty if there is none, or it cannot tell.
  [[nodiscard]] std::string without(const std::string& layer) const {
    const FailingCase& failing = inquiry_.request.failing;
    for (const auto& each : failing.variant.suite->kernel.descriptor->repro.value("cross_checks", Json::array())) {
      const auto check = std::ranges::find(checks_, each.at("name").get<std::string>(), &CrossCheck::check);
      if (each.value("leaves_out", "") == layer && check != checks_.end()) {
        const bool is_trusted = check->outcome == kPasses || !has_any_dtype(each.value("wrong_in", Json::array()));
        return is_trusted ? check->outcome : "";
      }
    }
    return "";
  }

  [[nodiscard]] bool has_any_dtype(const Json& names) const {
    const Invocation invocation = resolve(*inquiry_.experiments->tester().variant_of(inquiry_.request.failing.variant));
    return std::ranges::any_of(invocation.args, [&](const Arg& arg) {
      return std::find(names.begin(), names.end(), std::string(name_of(arg.dtype))) != names.end();
    });
  }

  [[nodiscard]] bool lowest_compiled() const { return !inquiry_.traced.each("passes.txt").empty(); }

  bool blame_kernel() {
    const VariantResult& finding = inquiry_.request.failing.finding;
    if (finding.signature.ends_with(kWrongStream)) {
      return conclude("kernel", "Its host code does not order all of its work on the stream that it is given.");
    }
    checks_ = inquiry_.cross_check();
    if (const auto found = std::ranges::find_if(checks_, &CrossCheck::blames_kernel); found != checks_.end()) {
      return conclude("kernel", fmt::format("{} found a fault in it.", found->check));
    }
    const bool fails_interpreted =
        std::ranges::all_of(inquiry_.rules, [&](const BlameRules& rules) { return without(rules.layer) == kFailsToo; });
    return fails_interpreted && lowest_compiled() && conclude("kernel", "It fails with nothing compiled, too.");
  }

  // One that writes code for another compiler.
  bool blame_generator() {
    const BlameRules& top = inquiry_.rules.front();
    if (inquiry_.rules.size() == 1) {
      return false;
    }
    if (without(top.layer) == kPasses && !top.promises.empty() && inquiry_.source_has(top.promises)) {
      return conclude("unknown",
                      "It is right in eager mode, but has a custom operator, whose declaration may be wrong.");
    }
    if (!lowest_compiled()) {
      return blame_generator_of_host_code(top);
    }
    if (without(lowest_.layer) != kFailsToo) {
      return false;
    }
    if (without(top.layer) != kPasses) {
      return conclude("unknown",
                      "The generated code is wrong even when it is interpreted, and the kernel itself may be.");
    }
    return conclude_and_try_releases(
        top.layer,
        "The kernel is right by itself, and the code generated from it is wrong even when it is interpreted.");
  }

  bool blame_generator_of_host_code(const BlameRules& top) {
    if (without(top.layer) == kFailsToo) {
      return conclude("unknown", "It fails in eager mode too, so the fault is in the function or in what it calls.");
    }
    const auto unoptimised = std::ranges::find(top.switches, "host", &CompilerSwitch::layer);
    if (without(top.layer) != kPasses || unoptimised == top.switches.end() ||
        inquiry_.request.failing.finding.verdict == Verdict::kFlaky || inquiry_.traced.result.device != "cpu") {
      return false;
    }
    if (inquiry_.try_switch(*unoptimised) != Effect::kStays) {
      return conclude("unknown", "The generated C++ is wrong only when it is optimised, and may be undefined.");
    }
    return conclude(top.layer, "It is right in eager mode, and the generated C++ is wrong even unoptimised.");
  }

  // In these cases any change to the code may hide the fault.
  bool refuse_to_guess() {
    const VariantResult& finding = inquiry_.request.failing.finding;
    if (!lowest_.kernel_warnings.empty() &&
        RE2::PartialMatch(inquiry_.traced.log, RE2(lowest_.kernel_warnings, RE2::Latin1))) {
      return conclude("unknown", "The compiler warns that the kernel has a race, or reads what it has not written.");
    }
    if (finding.verdict == Verdict::kFlaky || !finding.earlier_calls.empty()) {
      return conclude("unknown", "It fails only at times, so a run that passes shows nothing.");
    }
    return false;
  }

  [[nodiscard]] const CompilerSwitch* switch_of(const std::string& layer) const {
    const auto found = std::ranges::find(lowest_.switches, layer, &CompilerSwitch::layer);
    return found == lowest_.switches.end() ? nullptr : &*found;
  }

  void attach_ptx() {
    if (const auto texts = inquiry_.traced.each("kernel.ptx"); !texts.empty()) {
      blame_.attachments["kernel.ptx"] = fmt::to_string(fmt::join(texts, "\n"));
    }
  }

  // PTX with a race, a stray access or an undefined register may rightly give other results at another level.
  bool blame_ptxas() {
    const CompilerSwitch* unoptimised = switch_of("ptxas");
    const auto ptx = inquiry_.traced.each("kernel.ptx");
    const bool is_faulty = std::ranges::any_of(checks_, [](const CrossCheck& check) { return !check.output.empty(); });
    if (ptx.empty() || is_faulty || inquiry_.try_switch(*unoptimised) != Effect::kCures) {
      return false;
    }
    attach_ptx();
    const std::string& text = blame_.attachments.at("kernel.ptx");
    const bool is_checked = std::ranges::count(checks_, kFoundNothing, &CrossCheck::outcome) == 2;
    const bool is_defined = !contains(text, "implicit-def") && (is_checked || !contains(text, ".shared"));
    if (is_defined) {
      inquiry_.conclude("ptxas", "The same PTX is right when ptxas does not optimise it.");
    }
    carry_down(inquiry_, *unoptimised);
    if (try_newer_releases(inquiry_, "ptxas") == Effect::kCures && is_checked) {
      inquiry_.conclude("ptxas", "It is right when ptxas does not optimise, and on a newer ptxas.");
    } else if (!is_defined) {
      inquiry_.conclude("unknown",
                        "It is right when ptxas does not optimise, but its PTX may have a race or an undefined value.");
    }
    return true;
  }

  void blame_cuda() {
    const Effect effect = inquiry_.try_switch(*switch_of("nvvm"));
    if (effect == Effect::kStays && !inquiry_.good_compiler_cures()) {
      conclude("kernel", "It fails in the same way with no optimisation.");
      return;
    }
    // Undefined behaviour in the source shows in just this way, and no sanitizer looks for it on a GPU.
    conclude("unknown", "It is right only unoptimised, and so may be a kernel with undefined behaviour.");
    const auto assumptions = inquiry_.experiments->try_each({with_flags({"--fmad=false"})});
    if (effect == Effect::kCures && assumptions.front() == Effect::kStays &&
        try_newer_releases(inquiry_, "nvvm") == Effect::kCures) {
      conclude("nvvm", "It is wrong before ptxas, and right both unoptimised and on a newer release.");
      attach_ptx();
    }
  }

  // In the order in which they run. The adapter launches nothing where the code stays the same.
  std::vector<Control> passes_that_cure() {
    const auto digests = inquiry_.traced.each("code.digest");
    std::vector<std::string> names;
    for (const auto& list : inquiry_.traced.each("passes.txt")) {
      for (const auto& name : split(list, '\n')) {
        if (!name.empty() && std::ranges::count(names, name) == 0) {
          names.push_back(name);
        }
      }
    }
    std::vector<Control> skips;
    for (const auto& name : names) {
      skips.push_back({.added_flags = {"--kassay-skip=" + name}, .description = name});
      if (digests.size() == 1) {
        skips.back().added_flags.push_back("--kassay-unless-code=" + digests.front());
      }
    }
    const auto effects = inquiry_.experiments->try_each(skips);
    std::vector<Control> curing;
    for (std::size_t i = 0; i < skips.size(); ++i) {
      if (effects[i] == Effect::kCures) {
        skips[i].added_flags.resize(1);
        curing.push_back(skips[i]);
        blame_.evidence.push_back({"Without the pass " + names[i], "the fault goes away"});
      }
    }
    if (curing.empty() && !skips.empty()) {
      blame_.evidence.push_back(
          {fmt::format("Without each optional pass in turn ({} in all)", skips.size()), "none cures it"});
    }
    return curing;
  }

  bool blame_pass_or_llvm() {
    const auto passes = passes_that_cure();
    const CompilerSwitch* unoptimised = switch_of("llvm");
    if (unoptimised != nullptr && lowest_compiled() && inquiry_.try_switch(*unoptimised) == Effect::kCures) {
      if (!passes.empty() || without(lowest_.layer) != kPasses) {
        return conclude("unknown", "It is right without LLVM's optimisations, but LLVM may be given undefined code.");
      }
      attach_ptx();
      carry_down(inquiry_, *unoptimised);
      return conclude_and_try_releases("llvm", "It is right interpreted, and with only LLVM's optimisations off.");
    }
    if (passes.empty()) {
      return false;
    }
    // Earlier passes cure by hiding the code from the faulty one.
    blame_.pass = passes.back().description;
    inquiry_.conclude(lowest_.layer, "It is right when one of the compiler's optional passes is left out.");
    inquiry_.result.cures.push_back(passes.back());
    if (inquiry_.rules.size() > 1) {
      carry_down(inquiry_, CompilerSwitch{.flags = passes.back().added_flags});
    }
    try_newer_releases(inquiry_, lowest_.layer);
    return true;
  }

  bool other_target_cures() {
    const SweepOptions& options = inquiry_.experiments->failing().options;
    if (lowest_.other_target.empty() || inquiry_.traced.result.device == lowest_.other_target) {
      return false;
    }
    Control control{.compiler = ReadyCompiler{.options = options}, .description = "the target " + lowest_.other_target};
    control.compiler->options.settings.target = lowest_.other_target;
    return inquiry_.experiments->try_one(control, blame_) == Effect::kCures;
  }

  // A race that is the kernel's own would also show where the same problem passes.
  bool has_generated_race() {
    const auto is_race = [](const CrossCheck& check) {
      return check.check.ends_with("racecheck") && !check.output.empty();
    };
    const auto files = inquiry_.request.failing.variant.suite->kernel_files();
    const auto& nearby = inquiry_.request.nearby;
    const auto control = std::ranges::find_if(nearby, &Control::same_problem);
    return std::ranges::any_of(checks_, is_race) && !files.empty() && !inquiry_.source_has(lowest_.own_threads) &&
           control != nearby.end() && inquiry_.experiments->try_one(*control, blame_) == Effect::kCures;
  }

  // The fault is in a part that cannot be left out. Something else gets the same kernel right.
  bool blame_by_comparison() {
    const std::string& layer = lowest_.layer;
    if (!lowest_compiled()) {
      return false;
    }
    if (without(layer) == kPasses) {
      return conclude_and_try_releases(layer, "The same code is right in the interpreter.");
    }
    for (const auto& setting : lowest_.switches) {
      if (setting.layer == layer && inquiry_.try_switch(setting) == Effect::kCures) {
        blame_.pass = setting.pass;
        return conclude_and_try_releases(layer, "It is right with one of the compiler's features off.");
      }
    }
    const Effect newest = try_newer_releases(inquiry_, layer);
    if (newest == Effect::kCures) {
      return conclude(layer, "A newer release gets the same kernel right.");
    }
    if (inquiry_.rules.size() > 1) {
      return false;
    }
    if (newest == Effect::kRefused) {
      return conclude(layer,
                      "A newer release refuses the kernel, where this one says nothing and computes it wrongly.");
    }
    if (inquiry_.good_compiler_cures()) {
      return conclude(layer, "The good compiler gets the same kernel right.");
    }
    if (has_generated_race()) {
      return conclude(layer,
                      "The generated code has a race in shared memory, whose threads and barriers the kernel leaves to "
                      "the compiler.");
    }
    return other_target_cures() && conclude(layer, "The same kernel is right on another target.");
  }

  Inquiry& inquiry_;
  Blame& blame_;
  const BlameRules lowest_;
  bool is_cuda_;
  std::vector<CrossCheck> checks_;
};

}  // namespace

void blame_gpu_result(Inquiry& inquiry) { GpuBlamer(inquiry).run(); }

}  // namespace kassay
