#include "harness/inputs/test_data.h"

#include <fmt/format.h>

#include "harness/inputs/draw.h"
#include "references/sensitivity.h"

namespace kassay {
namespace {

// Above the spacing of e5m2, the coarsest dtype.
constexpr double kLooseError = 0.3;

}  // namespace

TestData::TestData(Invocation invocation, const std::vector<std::string>& chosen_kinds, std::uint64_t seed,
                   FunctionCaller call)
    : invocation_(std::move(invocation)),
      kinds_(input_kinds(invocation_, chosen_kinds)),
      seed_(seed),
      call_(std::move(call)),
      cases_(kinds_.size()) {}

void TestData::prepare(std::size_t kind) {
  if (const std::lock_guard lock(mutex_); !failure_.empty()) {
    return;
  }
  try {
    DrawnCase drawn = draw_case(invocation_, kinds_[kind], seed_, call_);
    Array<std::byte> image = make_image(invocation_, drawn);
    for (const auto& arg : invocation_.args) {
      if (arg.is_in_image()) {
        drawn.inputs.erase(arg.name());
      }
    }
    cases_[kind] = {drawn.kind, std::move(image), std::move(drawn.inputs), std::move(drawn.expected)};
    if (const std::lock_guard lock(mutex_); !drawn.note.empty()) {
      notes_ = {drawn.note};
    }
  } catch (const UndefinedReference& error) {
    const std::lock_guard lock(mutex_);
    undefined_ = error.what();
  } catch (const std::bad_alloc&) {
    const std::lock_guard lock(mutex_);
    failure_ = "there is not enough memory for the reference";
  } catch (const std::exception& error) {
    const std::lock_guard lock(mutex_);
    failure_ = error.what();
  }
}

void TestData::finish() {
  finished_ = true;
  for (std::size_t kind = 0; kind < kinds_.size(); ++kind) {
    if (cases_[kind].image.empty() && failure_.empty()) {
      notes_.push_back(
          fmt::format("{} inputs were left out: they lead the reference to {}", name_of(kinds_[kind]), undefined_));
    }
  }
  std::erase_if(cases_, [](const TestCase& test_case) { return test_case.image.empty(); });
  if (cases_.empty() && failure_.empty()) {
    failure_ = fmt::format("every kind of input leads the reference to {}; give the args a min and max", undefined_);
  }
  if (!failure_.empty()) {
    return;
  }
  protected_bytes_ = protected_ranges(invocation_);
  for (const auto& arg : invocation_.args) {
    if (arg.is_checked() && arg.spec->unordered && !arg.spec->rows_apart && !arg.shape.empty() &&
        element_count(arg.shape) > arg.shape.back()) {
      notes_.push_back(arg.name() + " is sorted across its rows; `compare: unordered_rows` keeps them apart");
    }
  }
  for (const auto& output : cases_[0].expected) {
    std::vector<const Expectation*> kinds;
    kinds.reserve(cases_.size());
    for (const auto& test_case : cases_) {
      kinds.push_back(&test_case.expected.at(output.first));
    }
    const Sensitivity sensitivity = measure_sensitivity(kinds);
    smallest_errors_[output.first] = sensitivity.smallest_error;
    if (sensitivity.blind_spot.empty() && sensitivity.smallest_error > kLooseError) {
      notes_.push_back(fmt::format("{} is checked loosely: one element could be off by {:.0f}% of its size and pass",
                                   output.first, 100 * sensitivity.smallest_error));
    }
    if (blind_spot_.empty() && !sensitivity.blind_spot.empty()) {
      blind_spot_ = fmt::format("the checks are too weak for {}: {}", output.first, sensitivity.blind_spot);
    }
  }
}

Tensors TestData::inputs_of(const TestCase& test_case) const {
  Tensors inputs = test_case.hidden;
  for (const auto& arg : invocation_.args) {
    if (arg.is_in_image() && holds_input(arg)) {
      inputs[arg.name()] = share(read_tensor(test_case.image.data(), arg));
    }
  }
  return inputs;
}

const std::map<std::string, Expectation>& TestData::expected_under(const TestCase& test_case, const std::string& name,
                                                                   const Precision& precision) {
  const std::lock_guard lock(mutex_);
  const std::pair key{test_case.kind, name};
  if (!relaxed_.contains(key)) {
    Context context = invocation_.context();
    context.precision = precision;
    context.specials = test_case.kind == InputKind::kSpecials;
    auto expected = expect_outputs(invocation_, inputs_of(test_case), context, call_);
    relaxed_.emplace(key, std::move(expected));
  }
  return relaxed_.at(key);
}

DataSize estimate_size(const Invocation& invocation, std::size_t kinds) {
  DataSize size{.kept_bytes = static_cast<std::uint64_t>(invocation.image_bytes)};
  for (const auto& arg : invocation.args) {
    if (arg.is_tensor()) {
      const std::uint64_t count = element_count(arg.shape);
      const std::uint64_t element = is_float(arg.dtype) ? sizeof(double) : sizeof(Integer);
      size.kept_bytes += arg.is_checked()    ? count * (element + std::uint64_t{2} * bytes_of(arg.dtype))
                         : arg.is_in_image() ? 0
                                             : count * element;
      // A value, its errors, and a copy or two on the way.
      size.working_bytes += 4 * count * element;
    }
  }
  size.kept_bytes *= kinds;
  return size;
}

}  // namespace kassay
