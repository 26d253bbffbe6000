#include "harness/repro/program_spec.h"

#include <algorithm>
#include <cmath>

#include "harness/repro/gain_check.h"
#include "references/encoding.h"

namespace kassay {
namespace {

constexpr std::int64_t kLeastGuardBytes = 4096;
// The usual poison is a NaN. This one is a large number in every dtype, and unlike what a stray read would copy.
constexpr int kFinitePoison = 0x7b;
// A C++ program holds this many expected values rather than trust the compiler under test with them.
constexpr std::int64_t kFewExpectedValues = 32;

bool assumes_finite_math(const Invocation& invocation) {
  return std::ranges::any_of(invocation.kernel.flags, [](const std::string& flag) {
    return flag == "-Ofast" || flag == "-ffast-math" || flag == "-ffinite-math-only";
  });
}

void choose_pages(Allocation& allocation, const ImageLayout& layout, const Symptom& symptom) {
  const std::string& name = allocation.members.front()->name();
  const Buffer& buffer = *std::ranges::find_if(
      layout.buffers, [&](const Buffer& each) { return std::ranges::count(each.args, name) > 0; });
  if (buffer.sparse) {
    if (symptom.needs_late_inputs || (symptom.kind == Symptom::Kind::kGuardBand && allocation.holds(symptom.arg))) {
      throw std::runtime_error("a program cannot watch the gaps of a sparse tensor, or have it arrive late");
    }
    allocation.sparse = true;
    allocation.page_edge = 0;
  } else if (symptom.fencing.side != Fence::kNone && buffer.name == symptom.arg) {
    allocation.bytes = aligned_up(buffer.end, symptom.fencing.alignment) - allocation.start;
    allocation.page_edge = symptom.fencing.side == Fence::kAfter ? allocation.bytes : 0;
  }
}

std::vector<Allocation> allocations_of(const Invocation& invocation, const Symptom& symptom) {
  std::vector<const Arg*> tensors;
  for (const auto& arg : invocation.args) {
    if (arg.is_in_image() && !arg.spec->returned) {
      tensors.push_back(&arg);
    }
  }
  std::ranges::stable_sort(tensors, {}, &Arg::at);
  std::vector<Allocation> allocations;
  for (const Arg* arg : tensors) {
    const bool overlaps = !allocations.empty() && arg->at < allocations.back().start + allocations.back().bytes;
    if (!overlaps && (allocations.empty() || arg->spec->alias.empty() || !allocations.back().holds(arg->spec->alias))) {
      allocations.push_back({.start = arg->at / kBufferAlignment * kBufferAlignment});
    }
    auto& allocation = allocations.back();
    allocation.members.push_back(arg);
    allocation.bytes = std::max(allocation.bytes, arg->at + arg->span_bytes() - allocation.start);
    const bool is_watched = symptom.kind == Symptom::Kind::kGuardBand && symptom.arg == arg->name();
    if (is_watched || (arg->is_checked() && (!is_float(arg->dtype) || assumes_finite_math(invocation)))) {
      allocation.poison = kFinitePoison;
    }
  }
  for (auto& allocation : allocations) {
    choose_pages(allocation, *invocation.layout, symptom);
  }
  return allocations;
}

std::int64_t guard_bytes_of(const std::vector<Allocation>& allocations) {
  std::int64_t widest = kLeastGuardBytes;
  std::int64_t end = 0;
  for (const auto& allocation : allocations) {
    widest = std::max(widest, allocation.sparse ? 0 : (allocation.start - end) / kBufferAlignment * kBufferAlignment);
    end = allocation.start + allocation.bytes;
  }
  return widest;
}

// The ends of each compared element's interval. A zero's sign counts only where both ends have it.
struct Intervals {
  Value low;
  Value high;
  Value positions;
};

void set_real_interval(const Expectation& expected, std::int64_t i, Intervals& ends, std::int64_t at,
                       TensorCheck& check) {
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

Intervals intervals_of(const Expectation& expected, TensorCheck& check) {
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

TensorCheck output_check(const Arg& arg, const Expectation& expected, bool may_compute, Language language,
                         ReproFiles& files) {
  TensorCheck check{.arg = &arg, .unordered = expected.unordered()};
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
  if (is_one_value) {
    check.low = describe_numbers(ends.high, arg.name() + "_expected", std::nullopt, files);
  } else {
    check.low = describe_numbers(ends.low, arg.name() + "_low", std::nullopt, files);
    check.high = describe_numbers(ends.high, arg.name() + "_high", std::nullopt, files);
  }
  if (check.count > 0 && ends.positions.integers.back() != check.count - 1) {
    check.positions = describe_numbers(ends.positions, arg.name() + "_defined", std::nullopt, files);
  }
  return check;
}

}  // namespace

bool Allocation::holds(const std::string& name) const { return std::ranges::count(members, name, &Arg::name) > 0; }

ProgramSpec make_program_spec(const Invocation& invocation, const DrawnCase* drawn, const Symptom& symptom,
                              const ProgramStyle& style, const std::function<bool(const Arg&)>& can_compute,
                              ReproFiles& files) {
  ProgramSpec spec{.invocation = &invocation, .symptom = symptom, .style = style};
  if (std::ranges::count(invocation.args, symptom.arg, &Arg::name) == 0) {
    spec.symptom.arg.clear();
  }
  spec.allocations = allocations_of(invocation, symptom);
  spec.guard_bytes = guard_bytes_of(spec.allocations);
  const Language language = invocation.suite->kernel.descriptor->language;
  for (const auto& arg : invocation.args) {
    if (drawn == nullptr || !arg.is_in_image()) {
      continue;
    }
    const auto input = drawn->inputs.find(arg.name());
    if (input != drawn->inputs.end()) {
      spec.inputs[arg.name()] = describe_numbers(*input->second, arg.name(), pattern_for(invocation, arg), files);
    }
    if (!spec.symptom.arg.empty() && spec.symptom.arg != arg.name()) {
      continue;
    }
    if (symptom.kind == Symptom::Kind::kInputOverwritten && input != drawn->inputs.end()) {
      spec.checks.push_back({.arg = &arg,
                             .count = input->second->size(),
                             .low = spec.inputs.at(arg.name()),
                             .special = arg.specials.nan});
    } else if (symptom.kind == Symptom::Kind::kValues && drawn->expected.contains(arg.name())) {
      const auto& expected = drawn->expected.at(arg.name());
      auto check = style.gains ? gain_check(arg, expected, *style.gains, files) : std::nullopt;
      if (!check) {
        check = output_check(arg, expected, style.computed && can_compute(arg), language, files);
      }
      spec.checks.push_back(std::move(*check));
      spec.exact = spec.exact && expected.is_exact();
    }
  }
  return spec;
}

}  // namespace kassay
