#include "harness/sweep/check.h"

#include <fmt/format.h>

#include <cstring>

#include "harness/support/text.h"
#include "references/mismatch.h"
#include "references/sensitivity.h"

namespace kassay {
namespace {

constexpr std::int64_t kErrorMapCells = 32;

bool is_untouched(const ByteRange& range, const TestCase& test_case, const std::byte* after) {
  return std::memcmp(test_case.image.data() + range.begin, after + range.begin, range.end - range.begin) == 0;
}

// The first output that is not as expected.
const Arg* rejected_output(const Invocation& invocation, const std::map<std::string, Expectation>& expected,
                           const std::byte* after) {
  for (const auto& arg : invocation.args) {
    if (arg.is_checked() && !expected.at(arg.name()).accepts(DenseView(after, arg).data())) {
      return &arg;
    }
  }
  return nullptr;
}

ErrorMap map_errors(const std::string& output, const Mismatch& mismatch) {
  ErrorMap map{output, mismatch.rows, mismatch.columns, std::min(mismatch.rows, kErrorMapCells),
               std::min(mismatch.columns, kErrorMapCells)};
  std::vector<std::int64_t> wrong(map.grid_rows * map.grid_columns);
  std::vector<std::int64_t> total(wrong.size());
  for (std::int64_t i = 0; i < std::ssize(mismatch.wrong); ++i) {
    const std::int64_t cell = i / map.columns * map.grid_rows / map.rows * map.grid_columns +
                              i % map.columns * map.grid_columns / map.columns;
    wrong[cell] += mismatch.wrong[i];
    ++total[cell];
  }
  for (std::size_t cell = 0; cell < wrong.size(); ++cell) {
    map.percent_wrong.push_back(static_cast<int>((100 * wrong[cell] + total[cell] - 1) / total[cell]));
  }
  return map;
}

std::optional<Fault> stray_write(const Invocation& invocation, const TestData& data, const TestCase& test_case,
                                 const std::byte* after) {
  std::int64_t first = -1;
  std::int64_t changed = 0;
  for (const auto& range : data.protected_bytes()) {
    for (std::int64_t i = is_untouched(range, test_case, after) ? range.end : range.begin; i < range.end; ++i) {
      if (after[i] != test_case.image[i]) {
        first = changed++ == 0 ? i : first;
      }
    }
  }
  if (changed == 0) {
    return std::nullopt;
  }
  const auto distance = [&](const Arg& arg) {
    return !arg.is_in_image() ? invocation.image_bytes
                              : std::max({arg.at - first, first + 1 - arg.at - arg.span_bytes(), std::int64_t{0}});
  };
  const Arg& arg = *std::ranges::min_element(invocation.args, {}, distance);
  const std::int64_t elements = (distance(arg) + bytes_of(arg.dtype) - 1) / bytes_of(arg.dtype);
  const bool in_input = elements == 0 && arg.spec->role == Role::kIn;
  const std::string place =
      elements == 0
          ? fmt::format("{} element {}", in_input ? "at" : "in a gap, at", (first - arg.at) / bytes_of(arg.dtype))
          : fmt::format("{} {}", counted(elements, "element"), first < arg.at ? "before its start" : "past its end");
  const std::string what = in_input ? "input overwritten" : "guard band overwritten";
  return Fault{.arg = arg.name(),
               .what = what,
               .detail = fmt::format("{}, first {}; {} changed", what, place, counted(changed, "byte")),
               .strayed = true};
}

std::vector<std::pair<std::string, Precision>> wider_precisions(const Invocation& invocation) {
  std::vector<std::pair<std::string, Precision>> wider;
  const auto add = [&](const std::string& name, const auto& change) {
    Precision precision = invocation.precision;
    change(precision);
    if (precision != invocation.precision) {
      wider.emplace_back(name, precision);
    }
  };
  const auto has_input = [&](DType dtype) {
    return std::ranges::any_of(invocation.args, [&](const Arg& arg) { return arg.is_tensor() && arg.dtype == dtype; });
  };
  add("math: fast", [](Precision& precision) { precision.approximate = precision.flush = true; });
  if (invocation.precision.wide) {
    add("accumulate: f32", [](Precision& precision) { precision.accumulate = DType::kF32; });
  }
  add("multiply: tf32", [](Precision& precision) { precision.tf32 = true; });
  if (has_input(DType::kE4M3) || has_input(DType::kE5M2)) {
    add("accumulate: fp8_fast", [](Precision& precision) { precision.fp8_fast = true; });
  }
  for (const DType dtype :
       has_input(DType::kBF16) ? std::vector{DType::kBF16} : std::vector{DType::kF16, DType::kBF16}) {
    add(fmt::format("intermediate: {}", name_of(dtype)), [&](Precision& precision) { precision.intermediate = dtype; });
    add(fmt::format("accumulate: {}", name_of(dtype)), [&](Precision& precision) { precision.accumulate = dtype; });
  }
  return wider;
}

}  // namespace

bool is_right(const Invocation& invocation, const TestData& data, const TestCase& test_case, const std::byte* after) {
  return std::ranges::all_of(data.protected_bytes(),
                             [&](const ByteRange& range) { return is_untouched(range, test_case, after); }) &&
         rejected_output(invocation, test_case.expected, after) == nullptr;
}

std::vector<Fault> describe_faults(const Invocation& invocation, const TestData& data, const TestCase& test_case,
                                   const std::byte* after, const std::set<std::string>& known) {
  std::vector<Fault> faults;
  if (auto stray = stray_write(invocation, data, test_case, after)) {
    faults.push_back(std::move(*stray));
  }
  for (const auto& arg : invocation.args) {
    if (!arg.is_checked() || known.contains(arg.name())) {
      continue;
    }
    const Expectation& expected = test_case.expected.at(arg.name());
    const DenseView output(after, arg);
    if (expected.accepts(output.data())) {
      continue;
    }
    const Mismatch mismatch = diagnose(expected, output.data(), DenseView(test_case.image.data(), arg).data());
    faults.push_back({arg.name(), mismatch.never_written ? "not written" : "wrong values", mismatch.description,
                      map_errors(arg.name(), mismatch)});
  }
  // A stray write is often meant for the elements that are wrong.
  if (faults.size() > 1 && faults[0].strayed) {
    faults[0].detail += fmt::format("; and in {}: {}", faults[1].arg, faults[1].detail);
    faults[0].map = faults[1].map;
  }
  return faults;
}

std::optional<std::string> precision_that_passes(const Invocation& invocation, TestData& data,
                                                 const std::vector<FailedLaunch>& launches) {
  for (const auto& [name, precision] : wider_precisions(invocation)) {
    const auto expected_of = [&, &name = name, &precision = precision](const TestCase& test_case) -> const auto& {
      return data.expected_under(test_case, name, precision);
    };
    const auto passes = [&](const FailedLaunch& launch) {
      return rejected_output(invocation, expected_of(*launch.test_case), launch.after.data()) == nullptr;
    };
    // Otherwise the verdict would be `inconclusive`.
    const auto is_still_checked = [&](const auto& output) {
      std::vector<const Expectation*> kinds;
      kinds.reserve(data.cases().size());
      for (const auto& test_case : data.cases()) {
        kinds.push_back(&expected_of(test_case).at(output.first));
      }
      return measure_sensitivity(kinds).blind_spot.empty();
    };
    if (std::ranges::all_of(launches, passes) && std::ranges::all_of(data.cases()[0].expected, is_still_checked)) {
      return name;
    }
  }
  return std::nullopt;
}

}  // namespace kassay
