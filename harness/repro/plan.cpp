#include "harness/repro/plan.h"

#include <re2/re2.h>

#include <algorithm>
#include <cmath>

#include "harness/repro/probing.h"
#include "harness/support/text.h"
#include "references/encoding.h"

namespace kassay {
namespace {

constexpr std::int64_t kBlockAlignment = 256;
constexpr std::int64_t kLeastGuardBytes = 4096;
// The usual poison is a NaN. This one is a large number in every dtype, and unlike what a stray read would copy.
constexpr int kFinitePoison = 0x7b;
// A C++ program holds this many expected values rather than trust the compiler under test with them.
constexpr std::int64_t kFewExpectedValues = 32;

// A signature has lost its paths and numbers, so only a stretch between those can be found in the output again.
// Empty where the compiler or the kernel died with no word.
std::string message_of(const VariantResult& finding) {
  static const RE2 kWordless(R"(\bSIG[A-Z]+\b|exit status)");
  // Each compiler, and each way of calling one, puts its own label before the same words.
  static const RE2 kLabel(R"(^(?:\w*(?:Error|Exception|Failure)|static assertion failed): (.{8,}))");
  static const RE2 kGap(R"(\b(?:N|n|PATH|SYMBOL)\b|\[\.\.\.\])");
  if (RE2::PartialMatch(finding.signature, kWordless)) {
    return "";
  }
  auto words = finding.signature;
  RE2::Replace(&words, kLabel, "\\1");
  RE2::GlobalReplace(&words, kGap, "\n");
  const auto said = finding.detail + finding.log;
  std::string longest;
  for (const auto& stretch : split(words, '\n')) {
    for (std::size_t begin = 0; begin + longest.size() < stretch.size(); ++begin) {
      auto length = longest.size() + 1;
      while (begin + length <= stretch.size() && (said.empty() || contains(said, stretch.substr(begin, length)))) {
        longest = stretch.substr(begin, length++);
      }
    }
  }
  return std::string(trimmed(longest));
}

bool assumes_finite_math(const Invocation& invocation) {
  return std::ranges::any_of(invocation.kernel.flags, [](const std::string& flag) {
    return flag == "-Ofast" || flag == "-ffast-math" || flag == "-ffinite-math-only";
  });
}

std::vector<Block> blocks_of(const Invocation& invocation, const Symptom& symptom) {
  std::vector<const Arg*> tensors;
  for (const auto& arg : invocation.args) {
    if (arg.is_in_image() && !arg.spec->returned) {
      tensors.push_back(&arg);
    }
  }
  std::ranges::stable_sort(tensors, {}, &Arg::at);
  std::vector<Block> blocks;
  for (const Arg* arg : tensors) {
    const bool overlaps = !blocks.empty() && arg->at < blocks.back().start + blocks.back().bytes;
    if (!overlaps && (blocks.empty() || arg->spec->alias.empty() || !blocks.back().holds(arg->spec->alias))) {
      blocks.push_back({.start = arg->at / kBlockAlignment * kBlockAlignment});
    }
    auto& block = blocks.back();
    block.members.push_back(arg);
    block.bytes = std::max(block.bytes, arg->at + arg->span_bytes() - block.start);
    const bool is_watched = symptom.kind == Symptom::Kind::kGuardBand && symptom.arg == arg->name();
    if (is_watched || (arg->is_checked() && (!is_float(arg->dtype) || assumes_finite_math(invocation)))) {
      block.poison = kFinitePoison;
    }
  }
  return blocks;
}

std::int64_t guard_bytes_of(const std::vector<Block>& blocks) {
  std::int64_t widest = kLeastGuardBytes;
  std::int64_t end = 0;
  for (const auto& block : blocks) {
    widest = std::max(widest, (block.start - end) / kBlockAlignment * kBlockAlignment);
    end = block.start + block.bytes;
  }
  return widest;
}

// The ends of each compared element's interval. A zero's sign counts only where both ends have it.
struct Intervals {
  Value low;
  Value high;
  Value positions;
};

void set_real_interval(const Expectation& expected, std::int64_t i, Intervals& ends, std::int64_t at, Check& check) {
  const auto accepts = [&](double x) { return expected.accepts_at(i, encode_real(x, info_of(expected.dtype()))); };
  double low = expected.lowest(i);
  double high = expected.highest(i);
  if (!expected.is_checked(i) || (accepts(kNaN) && (!std::isnan(low) || !std::isnan(high)))) {
    low = -kInfinity;
    high = kInfinity;
    check.special = true;
  } else if (accepts(kNaN)) {
    low = high = kNaN;
    check.special = true;
  } else if (low == 0 && high == 0) {
    low = accepts(-0.0) ? -0.0 : 0.0;
    high = accepts(0.0) ? 0.0 : -0.0;
    check.signed_zeros = check.signed_zeros || accepts(0.0) != accepts(-0.0);
  }
  ends.low.reals[at] = low;
  ends.high.reals[at] = high;
}

void set_integer_interval(const Expectation& expected, std::int64_t i, Intervals& ends, std::int64_t at) {
  const DType dtype = expected.dtype() == DType::kU64 ? DType::kI64 : expected.dtype();
  auto& low = ends.low.integers[at];
  auto& high = ends.high.integers[at];
  if (!expected.is_checked(i)) {
    low = lowest_of(dtype);
    high = dtype == DType::kBool ? 255 : highest_of(dtype);
  } else if (expected.lowest(i) == expected.highest(i) && !expected.reference().is_real() && !expected.unordered()) {
    low = high = wrap_to(expected.reference().integers[i], dtype);  // A double cannot hold every integer.
  } else {
    low = static_cast<Integer>(expected.lowest(i));
    high = static_cast<Integer>(expected.highest(i));
  }
}

Intervals intervals_of(const Expectation& expected, Check& check) {
  std::vector<std::int64_t> compared;
  for (std::int64_t i = 0; i < expected.size(); ++i) {
    if (!expected.unordered() || expected.is_defined(i)) {
      compared.push_back(i);
    }
  }
  check.count = std::ssize(compared);
  const DType dtype = expected.dtype() == DType::kBool ? DType::kU8 : expected.dtype();
  Intervals ends{make_value({check.count}, dtype), make_value({check.count}, dtype),
                 make_value({check.count}, DType::kI64)};
  for (std::int64_t at = 0; at < check.count; ++at) {
    ends.positions.integers[at] = compared[at];
    if (is_float(dtype)) {
      set_real_interval(expected, compared[at], ends, at, check);
    } else {
      set_integer_interval(expected, compared[at], ends, at);
    }
  }
  return ends;
}

// One absolute tolerance that takes in every interval. Nothing if there is none.
std::optional<double> tolerance_of(const Expectation& expected, const Intervals& ends) {
  double widest = 0;
  for (std::int64_t i = 0; i < expected.size(); ++i) {
    const double centre = expected.reference().number(i);
    if (!std::isfinite(centre) || !expected.is_checked(i)) {
      return std::nullopt;
    }
    widest = std::max({widest, ends.high.number(i) - centre, centre - ends.low.number(i)});
  }
  if (expected.is_exact()) {
    return 0;
  }
  // In f64, the program's own reference may be as far out as the kernel.
  widest *= expected.dtype() == DType::kF64 ? 2 : 1;
  const double digit = std::pow(10.0, std::floor(std::log10(widest)) - 1);
  return std::isfinite(widest) && widest > 0 ? std::optional(std::ceil(widest / digit) * digit) : std::nullopt;
}

Check output_check(const Arg& arg, const Expectation& expected, bool may_compute, Language language,
                   ReproFiles& files) {
  Check check{.arg = &arg, .unordered = expected.unordered()};
  auto ends = intervals_of(expected, check);
  check.sorted_run = std::min(expected.sorted_run(), check.count);
  if (may_compute && !check.unordered && (language == Language::kPython || check.count > kFewExpectedValues)) {
    if (const auto tolerance = tolerance_of(expected, ends)) {
      return {.arg = &arg, .count = check.count, .computed = true, .tolerance = *tolerance};
    }
  }
  bool is_one_value = true;
  for (std::int64_t i = 0; i < check.count; ++i) {
    const double low = ends.low.number(i);
    const double high = ends.high.number(i);
    const bool same_sign = !check.signed_zeros || std::signbit(low) == std::signbit(high);
    is_one_value = is_one_value && (std::isnan(low) || (low == high && same_sign));
  }
  check.low = describe_numbers(is_one_value ? ends.high : ends.low, arg.name() + (is_one_value ? "_expected" : "_low"),
                               std::nullopt, language, files);
  if (!is_one_value) {
    check.high = describe_numbers(ends.high, arg.name() + "_high", std::nullopt, language, files);
  }
  if (check.count > 0 && ends.positions.integers.back() != check.count - 1) {
    check.positions = describe_numbers(ends.positions, arg.name() + "_defined", std::nullopt, language, files);
  }
  return check;
}

}  // namespace

bool Block::holds(const std::string& name) const { return std::ranges::count(members, name, &Arg::name) > 0; }

Language language_of(const Suite& suite) {
  return !suite.kernel.is_native()          ? Language::kPython
         : suite.kernel.toolchain == "host" ? Language::kHostCpp
                                            : Language::kCudaCpp;
}

Symptom symptom_of(const VariantResult& finding, double timeout) {
  using Kind = Symptom::Kind;
  if (finding.verdict == Verdict::kTimeout) {
    return {.kind = fails_to_compile(finding) ? Kind::kCompileHang : Kind::kHang, .seconds = timeout};
  }
  if (!is_miscomputation(finding.verdict)) {
    return {.kind = fails_to_compile(finding) ? Kind::kCompileFailure : Kind::kCrash, .message = message_of(finding)};
  }
  return {.kind = contains(finding.signature, "guard band")          ? Kind::kGuardBand
                  : contains(finding.signature, "input overwritten") ? Kind::kInputOverwritten
                                                                     : Kind::kValues,
          .arg = finding.output.empty() ? finding.signature.substr(0, finding.signature.find(':')) : finding.output,
          .needs_contention = finding.needs_contention};
}

Plan make_plan(const Invocation& invocation, const DrawnCase* trial, const Symptom& symptom, const Style& style,
               const std::function<bool(const Arg&)>& can_compute, ReproFiles& files) {
  Plan plan{.invocation = &invocation, .symptom = symptom, .style = style};
  if (std::ranges::count(invocation.args, symptom.arg, &Arg::name) == 0) {
    plan.symptom.arg.clear();
  }
  plan.blocks = blocks_of(invocation, symptom);
  plan.guard_bytes = guard_bytes_of(plan.blocks);
  const Language language = language_of(*invocation.suite);
  for (const auto& arg : invocation.args) {
    if (trial == nullptr || !arg.is_in_image()) {
      continue;
    }
    const auto input = trial->inputs.find(arg.name());
    if (input != trial->inputs.end()) {
      plan.inputs[arg.name()] =
          describe_numbers(*input->second, arg.name(), pattern_for(invocation, arg), language, files);
    }
    if (!plan.symptom.arg.empty() && plan.symptom.arg != arg.name()) {
      continue;
    }
    if (symptom.kind == Symptom::Kind::kInputOverwritten && input != trial->inputs.end()) {
      plan.checks.push_back({.arg = &arg,
                             .count = input->second->size(),
                             .low = plan.inputs.at(arg.name()),
                             .special = arg.spec->specials.nan});
    } else if (symptom.kind == Symptom::Kind::kValues && trial->expected.contains(arg.name())) {
      const auto& expected = trial->expected.at(arg.name());
      plan.checks.push_back(output_check(arg, expected, style.computed && can_compute(arg), language, files));
      plan.exact = plan.exact && expected.is_exact();
    }
  }
  return plan;
}

}  // namespace kassay
