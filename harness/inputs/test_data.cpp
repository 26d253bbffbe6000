#include "harness/inputs/test_data.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "harness/inputs/further_draws.h"
#include "harness/inputs/second_opinions.h"
#include "harness/inputs/spill.h"

namespace kassay {
namespace {

// Above the spacing of e5m2, the coarsest dtype.
constexpr double kLooseError = 0.3;

}  // namespace

TestData::TestData(Invocation invocation, const std::vector<std::string>& chosen_kinds, std::uint64_t seed,
                   FunctionCaller call, bool draws_further)
    : invocation_(std::move(invocation)),
      kinds_(input_kinds(invocation_, chosen_kinds)),
      seed_(seed),
      call_(std::move(call)),
      draws_further_(draws_further),
      cases_(kinds_.size()) {}

void TestData::keep_to_least_memory() {
  has_spare_memory_ = false;
  call_.product_helper.reset();  // It takes copies of the operands.
}

void TestData::prepare(std::size_t kind) {
  if (const std::lock_guard lock(mutex_); !failure_.empty()) {
    return;
  }
  try {
    DrawnCase drawn = draw_case(invocation_, kinds_[kind], seed_, call_);
    FurtherDraws further = draws_further_ ? draw_further(invocation_, drawn, seed_, call_) : FurtherDraws();
    const std::vector<std::string> notes = drawn.notes;
    const std::string narrowing = drawn.narrowing;
    cases_[kind] = ready_to_launch(std::move(drawn));
    const std::lock_guard lock(mutex_);
    spill_if_asked(cases_[kind]);
    for (DrawnCase& one : further.cases) {
      spill_if_asked(further_cases_.emplace_back(ready_to_launch(std::move(one))));
    }
    left_out_.merge(further.left_out);
    std::ranges::copy(notes, std::back_inserter(notes_));
    if (!narrowing.empty()) {
      narrowings_.insert(fmt::format("{} to {}", name_of(kinds_[kind]), narrowing));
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

TestCase TestData::ready_to_launch(DrawnCase drawn) const {
  TestCase test_case{.kind = drawn.kind,
                     .image = make_image(invocation_, drawn),
                     .draw = drawn.number,
                     .purpose = drawn.purpose,
                     .has_products_from_gpu = drawn.has_products_from_gpu};
  const InputKind typical = std::ranges::count(kinds_, InputKind::kNormal) > 0 ? InputKind::kNormal : kinds_.front();
  if (drawn.kind == typical && drawn.number == 0 && has_rounding_models(invocation_)) {
    add_models(drawn, test_case);
  }
  for (const auto& arg : invocation_.args) {
    if (arg.is_in_image()) {
      drawn.inputs.erase(arg.name());
    }
  }
  test_case.hidden = std::move(drawn.inputs);
  test_case.expected = std::move(drawn.expected);
  return test_case;
}

void TestData::spill_if_asked(const TestCase& test_case) {
  if (spills_ && !spill(test_case)) {
    notes_.emplace_back(
        "the temporary folder had no room for its inputs and references, so they took more than --memory");
  }
}

void TestData::add_models(const DrawnCase& drawn, TestCase& test_case) const {
  test_case.models = rounding_models(invocation_, &drawn.trace);
  for (std::size_t i = 0; i + 1 < test_case.models.size(); ++i) {
    test_case.expected_by_tighter_models.push_back(
        expect_outputs(invocation_, drawn.inputs, drawn.kind, test_case.models[i].precision, call_).outputs);
  }
}

void TestData::finish() {
  // Later references confirm or explain a finding, which is for the host to do.
  call_.product_helper.reset();
  std::ranges::sort(notes_);
  notes_.erase(std::ranges::unique(notes_).begin(), notes_.end());
  if (!narrowings_.empty()) {
    notes_.push_back(
        fmt::format("inputs were narrowed far, to keep the reference in range: {}", fmt::join(narrowings_, "; ")));
  }
  finished_ = true;
  for (std::size_t kind = 0; kind < kinds_.size(); ++kind) {
    if (cases_[kind].image.empty() && failure_.empty()) {
      notes_.push_back(
          fmt::format("{} inputs were left out: they lead the reference to {}", name_of(kinds_[kind]), undefined_));
      left_out_.emplace(name_of(kinds_[kind]));
    }
  }
  std::ranges::stable_sort(further_cases_, {}, &TestCase::kind);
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
  for (const Arg* output : checked_args(invocation_)) {
    measure_output(*output);
  }
}

void TestData::measure_output(const Arg& output) {
  std::string blind_spot;
  if (!output.spec->accept) {
    std::vector<const Expectation*> kinds;
    kinds.reserve(cases_.size());
    for (const auto& test_case : cases_) {
      kinds.push_back(&test_case.expected.at(output.name()));
    }
    const Sensitivity& sensitivity = sensitivities_[output.name()] =
        measure_sensitivity(kinds, invocation_.suite->reference_function.has_value());
    blind_spot = sensitivity.blind_spot;
    // With no bound, an output is as exact as its dtype can be.
    if (blind_spot.empty() && sensitivity.bound > 0 && sensitivity.smallest_error() > kLooseError) {
      notes_.push_back(fmt::format("{} is checked loosely: one element could be off by {:.0f}% of its size and pass",
                                   output.name(), 100 * sensitivity.smallest_error()));
    }
  } else if (element_count(output.shape) > 0 && accepts_poison(output)) {
    blind_spot = "its `accept` passes a kernel that does nothing";
  }
  if (blind_spot_.empty() && !blind_spot.empty()) {
    blind_spot_ = fmt::format("the checks are too weak for {}: {}", output.name(), blind_spot);
  }
}

bool TestData::accepts_poison(const Arg& output) const {
  return std::ranges::all_of(cases_, [&](const TestCase& test_case) {
    try {
      const auto rejected =
          rejected_by_accept(invocation_, output, inputs_of(test_case), test_case.image.data(), call_);
      return std::ranges::count(rejected, 1) == 0;
    } catch (const std::runtime_error&) {
      return false;  // Poison makes a poor index.
    }
  });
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

const Expectations& TestData::expected_under(const TestCase& test_case, const std::string& name,
                                             const Precision& precision, bool trial) {
  const std::lock_guard lock(mutex_);
  const std::tuple key{&test_case, name, trial};
  if (!relaxed_.contains(key)) {
    relaxed_.emplace(
        key, expect_outputs(invocation_, inputs_of(test_case), test_case.kind, precision, call_, trial).outputs);
    spill(relaxed_.at(key));  // The plan of memory has room for one precision, and several may be tried.
    release_pages_of_files();
  }
  return relaxed_.at(key);
}

const Expectations& TestData::expected_by_host(const TestCase& test_case) {
  return expected_under(test_case, "host", judged_precision(invocation_));
}

std::string TestData::fault_of_reference(const TestCase& test_case, const std::string& output) {
  const auto& function = invocation_.suite->reference_function;
  if (!function || function->language != UserFunction::Language::kPython) {
    return "";
  }
  // A reference need not keep to what a suite declares of its kernel.
  const RoundingModel loosest = rounding_models(invocation_).back();
  const Expectations& expected = has_rounding_models(invocation_)
                                     ? test_case.expected
                                     : expected_under(test_case, "undeclared", loosest.precision);
  const std::lock_guard lock(mutex_);
  if (!faults_of_reference_.contains(&test_case)) {
    faults_of_reference_[&test_case] = faults_of_native_reference(invocation_, inputs_of(test_case), expected, call_);
  }
  return faults_of_reference_[&test_case][output];
}

}  // namespace kassay
