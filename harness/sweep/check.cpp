#include "harness/sweep/check.h"

#include <fmt/format.h>

#include "harness/inputs/second_opinions.h"
#include "harness/support/text.h"
#include "references/mismatch.h"

namespace kassay {
namespace {

constexpr std::int64_t kErrorMapCells = 32;
constexpr std::int64_t kLargestImageReadAgain = 64 << 20;

bool is_untouched(const ByteRange& range, const TestCase& test_case, const std::byte* after) {
  return same_bytes(test_case.image.data() + range.begin, after + range.begin, range.end - range.begin);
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
  first = invocation.layout->whole_position(first);
  const auto distance = [&](const Arg& arg) {
    return !arg.is_in_image() ? invocation.layout->whole_bytes
                              : std::max({arg.at - first, first + 1 - arg.at - arg.span_bytes(), std::int64_t{0}});
  };
  const Arg arg = std::ranges::min_element(invocation.args, {}, distance)->stored();
  const std::int64_t elements = (distance(arg) + bytes_of(arg.dtype) - 1) / bytes_of(arg.dtype);
  const bool in_input = elements == 0 && arg.spec->role == Role::kIn;
  std::string place =
      fmt::format("{} element {}", in_input ? "at" : "in a gap, at", (first - arg.at) / bytes_of(arg.dtype));
  if (elements > 0) {
    place = fmt::format("{} {}", counted(elements, "element"), first < arg.at ? "before its start" : "past its end");
  }
  const std::string what = in_input ? "input overwritten" : "guard band overwritten";
  return Fault{.arg = arg.name(),
               .what = what,
               .detail = fmt::format("{}, first {}; {} changed", what, place, counted(changed, "byte")),
               .strayed = true};
}

bool is_unwritten(const Arg& arg, const TestCase& test_case, const std::byte* after) {
  const ByteRange span{arg.position_in_image(), arg.position_in_image(arg.span_bytes())};
  return arg.spec->role == Role::kOut && is_untouched(span, test_case, after);
}

// Nothing if `accept` takes every element.
std::optional<Mismatch> mismatch_by_accept(const Invocation& invocation, const TestData& data,
                                           const TestCase& test_case, const Arg& arg, const std::byte* after) {
  const std::int64_t size = element_count(arg.shape);
  if (size == 0) {
    return std::nullopt;
  }
  Mismatch mismatch{.columns = arg.shape.empty() ? 1 : arg.shape.back(),
                    .never_written = is_unwritten(arg, test_case, after)};
  mismatch.rows = size / mismatch.columns;
  mismatch.wrong = mismatch.never_written
                       ? Array<std::uint8_t>(size, 1)
                       : rejected_by_accept(invocation, arg, data.inputs_of(test_case), after, data.caller());
  mismatch.count = std::ranges::count(mismatch.wrong, 1);
  if (mismatch.count == 0) {
    return std::nullopt;
  }
  const std::int64_t first = std::ranges::find(mismatch.wrong, 1) - mismatch.wrong.begin();
  mismatch.description =
      mismatch.never_written
          ? "never written"
          : fmt::format("`accept` rejects {} of {}; the first, at {}, is {}", mismatch.count, counted(size, "element"),
                        to_text(unflatten(first, arg.shape)), read_tensor(after, arg).number(first));
  return mismatch;
}

// Before a kernel is accused, the reference itself must pass the same check.
std::string doubt_about(TestData& data, const TestCase& test_case, const Arg& arg, const std::byte* after) {
  if (is_unwritten(arg, test_case, after)) {
    return "";
  }
  if (test_case.has_products_from_gpu &&
      data.expected_by_host(test_case).at(arg.name()).accepts(DenseView(after, arg).data())) {
    return fmt::format("{} fails its check on {} inputs, but only while the reference's products come from the GPU",
                       arg.name(), name_of(test_case.kind));
  }
  const std::string fault = data.fault_of_reference(test_case, arg.name());
  if (fault.empty()) {
    return "";
  }
  return fmt::format(
      "{} fails its check on {} inputs, but so does the reference itself when it is run in the kernel's dtypes: {}",
      arg.name(), name_of(test_case.kind), fault);
}

// Whether every wrong element is a number where the reference has a NaN that came from an input.
bool skips_nan(const Invocation& invocation, const TestCase& test_case, const Arg& arg, const Mismatch& mismatch) {
  const auto takes_nan = [](const Arg& input) { return input.specials.nan; };
  if (test_case.kind != InputKind::kSpecials || mismatch.never_written ||
      std::ranges::none_of(invocation.args, takes_nan)) {
    return false;
  }
  const Value& reference = test_case.expected.at(arg.name()).reference();
  for (std::int64_t i = 0; i < std::ssize(mismatch.wrong); ++i) {
    if (mismatch.wrong[i] != 0 && !std::isnan(reference.number(i))) {
      return false;
    }
  }
  return mismatch.count > 0;
}

// "; there, x is 1.5, y is -2". Empty unless each input lines up with the output, as for a pointwise operation.
std::string inputs_at(const Tensors& inputs, const Shape& output, std::int64_t element) {
  std::string text;
  for (const auto& [name, input] : inputs) {
    const Shape& shape = input->shape;
    if (shape.size() > output.size() || !std::equal(shape.rbegin(), shape.rend(), output.rbegin())) {
      return "";
    }
    const std::int64_t i = element % input->size();
    text += fmt::format("{} {} is ", text.empty() ? "; there," : ",", name);
    if (!input->is_real()) {
      text += to_text(input->integers[i]);
    } else if (input->dtype == DType::kF64) {
      text += fmt::format("{}", input->reals[i]);
    } else {
      text += fmt::format("{}", static_cast<float>(input->reals[i]));
    }
  }
  return text;
}

std::optional<Mismatch> mismatch_by_reference(const Invocation& invocation, TestData& data, const TestCase& test_case,
                                              const Arg& arg, const std::byte* after) {
  const Expectation& expected = test_case.expected.at(arg.name());
  const DenseView output(after, arg);
  if (expected.accepts(output.data()) || !doubt_about(data, test_case, arg, after).empty()) {
    return std::nullopt;
  }
  Mismatch mismatch = diagnose(expected, output.data(), DenseView(test_case.image.data(), arg).data());
  if (mismatch.worst && invocation.image_bytes <= kLargestImageReadAgain) {
    mismatch.description += inputs_at(data.inputs_of(test_case), arg.shape, *mismatch.worst);
  }
  if (skips_nan(invocation, test_case, arg, mismatch)) {
    mismatch.description +=
        "; the kernel skips a NaN that the reference passes on, as fmaxf does: if that is meant, write fmax, fmin, "
        "nanmax or nanmin in the reference";
  }
  if (is_float(arg.dtype) || mismatch.never_written || invocation.image_bytes > kLargestImageReadAgain) {
    return mismatch;
  }
  const std::int64_t ties = count_ties(invocation, arg, data.inputs_of(test_case), mismatch.wrong, data.caller());
  if (2 * ties > mismatch.count) {
    mismatch.description += fmt::format(
        "; {} of them are ties, where the reference picks one of several equal answers: if any will do, say so with "
        "`accept`",
        ties);
  }
  return mismatch;
}

}  // namespace

bool accepts_outputs(const Invocation& invocation, const Expectations& expected, const std::byte* after) {
  return std::ranges::all_of(invocation.args, [&](const Arg& arg) {
    return !arg.is_checked() || expected.at(arg.name()).accepts(DenseView(after, arg).data());
  });
}

LaunchCheck check_launch(const Invocation& invocation, TestData& data, const TestCase& test_case,
                         const std::byte* after) {
  LaunchCheck check{std::ranges::all_of(data.protected_bytes(),
                                        [&](const ByteRange& range) { return is_untouched(range, test_case, after); })};
  for (const Arg& arg : invocation.args) {
    if (!check.right || !arg.is_checked()) {
      continue;
    }
    if (arg.spec->accept) {
      check.right = !mismatch_by_accept(invocation, data, test_case, arg, after);
    } else if (!test_case.expected.at(arg.name()).accepts(DenseView(after, arg).data())) {
      check.doubt = doubt_about(data, test_case, arg, after);
      check.right = !check.doubt.empty();
    }
  }
  return check;
}

const RoundingModel* tightest_model_met(const Invocation& invocation, const TestCase& test_case,
                                        const std::byte* after) {
  if (test_case.models.empty()) {
    return nullptr;
  }
  const auto& tighter = test_case.expected_by_tighter_models;
  const auto met = std::ranges::find_if(
      tighter, [&](const Expectations& expected) { return accepts_outputs(invocation, expected, after); });
  return &test_case.models[met - tighter.begin()];
}

std::vector<Fault> describe_faults(const Invocation& invocation, TestData& data, const TestCase& test_case,
                                   const std::byte* after, const std::set<std::string>& known) {
  std::vector<Fault> faults;
  if (auto stray = stray_write(invocation, data, test_case, after)) {
    faults.push_back(std::move(*stray));
  }
  for (const auto& arg : invocation.args) {
    if (!arg.is_checked() || known.contains(arg.name())) {
      continue;
    }
    const auto mismatch = arg.spec->accept ? mismatch_by_accept(invocation, data, test_case, arg, after)
                                           : mismatch_by_reference(invocation, data, test_case, arg, after);
    if (mismatch) {
      faults.push_back({arg.name(), mismatch->never_written ? "not written" : "wrong values", mismatch->description,
                        map_errors(arg.name(), *mismatch)});
    }
  }
  // A stray write is often meant for the elements that are wrong.
  if (faults.size() > 1 && faults[0].strayed) {
    faults[0].detail += fmt::format("; and in {}: {}", faults[1].arg, faults[1].detail);
    faults[0].map = faults[1].map;
  }
  return faults;
}

}  // namespace kassay
