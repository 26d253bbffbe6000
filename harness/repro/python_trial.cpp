#include "harness/repro/python_trial.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "harness/repro/torch_reference.h"
#include "harness/support/text.h"

namespace kassay {
namespace {

constexpr const char* kGuardedAllocations = R"(

class Guarded(torch.overrides.TorchFunctionMode):
    """Puts guard bands round the tensors that the kernel's host code allocates."""

    bands = []

    def __torch_function__(self, func, types, args=(), kwargs=None):
        made = func(*args, **(kwargs or {{}}))
        if func not in (torch.empty, torch.empty_like, torch.zeros, torch.zeros_like) or type(made) is not torch.Tensor:
            return made
        block = torch.full((made.nbytes + 2 * {0},), 0x7B, dtype=torch.uint8, device=made.device)
        self.bands += [block[:{0}], block[-{0}:]]
        return block[{0}:-{0}].view(made.dtype).view(made.shape).copy_(made)
)";

std::string tuple_text(const Shape& shape) {
  return fmt::format("({}{})", fmt::join(shape, ", "), shape.size() == 1 ? "," : "");
}

std::string torch_dtype(DType dtype) { return fmt::format("torch.{}", info_of(dtype).long_name); }

class PythonTrial {
 public:
  PythonTrial(const Plan& plan, const PythonLaunch& launch, const std::set<std::string>& taken)
      : plan_(plan), launch_(launch), taken_(taken), device_(dump_json(launch.device)) {}

  Listing write() {
    std::ranges::for_each(plan_.blocks, [&](const Block& block) { allocate(block); });
    for (const auto& arg : plan_.invocation->args) {
      if (arg.scalar) {
        out_.add("    {} = {}", name_of_arg(arg), scalar_text(arg));
      }
    }
    std::ranges::for_each(plan_.checks, [&](const Check& check) { expect(check); });
    launch();
    if (!plan_.symptom.compares()) {
      return out_;
    }
    std::vector<std::string> counts;
    std::ranges::transform(plan_.checks, std::back_inserter(counts),
                           [&](const Check& check) { return compare(check); });
    for (const auto& block : plan_.blocks) {
      if (is_watched(block)) {
        counts.push_back(compare_guard_bands(block));
      }
    }
    if (watches_allocations()) {
      counts.emplace_back(
          R"(count_wrong("guard bands", torch.cat([band.cpu() for band in Guarded.bands]), torch.tensor(0x7B), show))");
    }
    out_.add("    return {}", fmt::join(counts, " + "));
    return out_;
  }

 private:
  [[nodiscard]] std::string name_of_arg(const Arg& arg) const { return variable_name(arg.name(), taken_); }

  [[nodiscard]] bool is_watched(const Block& block) const {
    return plan_.symptom.kind == Symptom::Kind::kGuardBand && block.holds(plan_.symptom.arg);
  }

  // A wrapper's own buffers are reported under the name of an arg.
  [[nodiscard]] bool watches_allocations() const {
    return plan_.symptom.kind == Symptom::Kind::kGuardBand &&
           std::ranges::none_of(plan_.blocks, [&](const Block& block) { return is_watched(block); });
  }

  static std::string scalar_text(const Arg& arg) {
    const double number = arg.scalar->number(0);
    return arg.dtype == DType::kBool ? (number != 0 ? "True" : "False")
           : !arg.scalar->is_real()  ? to_text(arg.scalar->integers[0]) + (is_float(arg.dtype) ? ".0" : "")
           : std::isfinite(number)   ? dump_json(number)
                                     : number_literal(*arg.scalar, 0, Language::kPython);
  }

  // A tensor on the CPU, after any statement that it needs.
  std::string tensor_of(const Values& values, const Shape& shape) {
    const auto dtype = torch_dtype(values.carrier);
    const auto reshape =
        shape.size() == 1 ? ""
                          : fmt::format(".reshape({})", shape.empty() ? "()" : fmt::to_string(fmt::join(shape, ", ")));
    switch (values.form) {
      case Values::Form::kConstant:
        return fmt::format("torch.full({}, {}, dtype={})", tuple_text(shape), values.literals.front(), dtype);
      case Values::Form::kPattern:
        out_.add("    i = torch.arange({}){}", values.count, reshape);
        return fmt::format("({})", values.pattern.formula());
      case Values::Form::kHeld:
        return fmt::format("torch.tensor([{}], dtype={}){}", wrapped_list(values.literals, "    ", "    "), dtype,
                           reshape);
      default:
        return fmt::format("torch.from_file(\"{}\", size={}, dtype={}){}", values.file, values.count, dtype, reshape);
    }
  }

  [[nodiscard]] std::string poisoned_bytes(std::int64_t count, int poison) const {
    return fmt::format("torch.full(({},), {:#x}, dtype=torch.uint8, device={})", count, poison, device_);
  }

  void allocate_alone(const Arg& arg, const Block& block) {
    const auto name = name_of_arg(arg);
    const auto dtype = torch_dtype(arg.dtype);
    if (const auto input = plan_.inputs.find(arg.name()); input != plan_.inputs.end()) {
      out_.add("    {} = {}.to({}).to({})", name, tensor_of(input->second, arg.shape), dtype, device_);
    } else if (!plan_.symptom.launches()) {
      out_.add("    {} = torch.empty({}, dtype={})", name, tuple_text(arg.shape), dtype);
    } else if (is_float(arg.dtype)) {
      out_.add("    {} = torch.full({}, math.nan, dtype={}, device={})", name, tuple_text(arg.shape), dtype, device_);
    } else {
      out_.add("    {} = {}.view({}).view({})", name, poisoned_bytes(block.bytes, block.poison), dtype,
               tuple_text(arg.shape));
    }
  }

  [[nodiscard]] std::string view_of(const std::string& elements, const Arg& arg, const Block& block) const {
    return fmt::format("{}.as_strided({}, {}, {})", elements, tuple_text(arg.shape), tuple_text(arg.strides),
                       (plan_.guard_bytes + arg.at - block.start) / bytes_of(arg.dtype));
  }

  void allocate(const Block& block) {
    const Arg& first = *block.members.front();
    if (block.is_plain() && first.is_dense() && !is_watched(block) &&
        !(plan_.style.faithful && plan_.symptom.launches())) {
      allocate_alone(first, block);
      return;
    }
    const auto memory = first.name() + "_memory";
    out_.add("    {} = {}", memory, poisoned_bytes((block.bytes + 7) / 8 * 8 + 2 * plan_.guard_bytes, block.poison));
    for (const Arg* arg : block.members) {
      out_.add("    {} = {}", name_of_arg(*arg),
               view_of(fmt::format("{}.view({})", memory, torch_dtype(arg->dtype)), *arg, block));
      if (const auto input = plan_.inputs.find(arg->name()); input != plan_.inputs.end()) {
        out_.add("    {}.copy_({}.to({}))", name_of_arg(*arg), tensor_of(input->second, arg->shape),
                 torch_dtype(arg->dtype));
      }
    }
  }

  // Before the launch, which may change the inputs.
  void expect(const Check& check) {
    const Arg& arg = *check.arg;
    const auto shape = check.unordered ? Shape{check.count} : arg.shape;
    if (plan_.symptom.kind == Symptom::Kind::kInputOverwritten) {
      out_.add("    {}_expected = {}.cpu().to({}, copy=True)", arg.name(), name_of_arg(arg),
               torch_dtype(check.low.carrier));
    } else if (check.computed) {
      const auto statements = torch_reference(*plan_.invocation, arg, taken_);
      for (const auto& statement : *statements) {
        out_.add("    " + statement);
      }
    } else {
      out_.add("    {}_{} = {}", arg.name(), check.high ? "low" : "expected", tensor_of(check.low, shape));
      if (check.high) {
        out_.add("    {}_high = {}", arg.name(), tensor_of(*check.high, shape));
      }
    }
  }

  void launch() {
    std::vector<const Arg*> returned;
    for (const auto& check : plan_.checks) {
      if (check.arg->spec->returned) {
        returned.push_back(check.arg);
      }
    }
    out_.append(launch_.before);
    if (plan_.symptom.launches() && !plan_.symptom.compares()) {
      out_.add("    if show:\n        print(\"launching; expected: it returns\", flush=True)");
    }
    if (plan_.symptom.kind == Symptom::Kind::kHang) {
      out_.add("    faulthandler.dump_traceback_later({}, exit=True)", plan_.symptom.seconds);
    }
    if (!returned.empty()) {
      out_.add("    torch.use_deterministic_algorithms(True, warn_only=True)  # Then torch.empty poisons its memory.");
    }
    out_.add("    {}{}{}", watches_allocations() ? "with Guarded():\n        " : "",
             returned.empty() ? "" : "result = ", launch_.call);
    if (launch_.device == "cuda") {
      out_.add("    torch.cuda.synchronize()");
    }
    for (const Arg* arg : returned) {
      const auto name = name_of_arg(*arg);
      out_.add(
          "    {} = result if torch.is_tensor(result) else [*(result.values() if isinstance(result, dict) else "
          "result)][{}]",
          name, *arg->spec->returned);
      out_.add(
          "    if ({0}.shape, {0}.dtype) != ({1}, {2}):\n"
          "        sys.exit(f\"FAIL: expected shape {1} and {2}, actual {{tuple({0}.shape)}} and {{{0}.dtype}}\")",
          name, tuple_text(arg->shape), torch_dtype(arg->dtype));
    }
  }

  std::string compare(const Check& check) {
    const Arg& arg = *check.arg;
    auto actual = name_of_arg(arg) + (arg.dtype == DType::kBool ? ".view(torch.uint8)" : "");
    if (check.unordered) {
      const auto part = check.positions ? tensor_of(*check.positions, {check.count}) : fmt::format(":{}", check.count);
      const auto sorted = check.sorted_run == check.count
                              ? "sort().values"
                              : fmt::format("view(-1, {}).sort().values.flatten()", check.sorted_run);
      actual = fmt::format("{}.cpu().to({}).flatten()[{}].{}", actual, torch_dtype(check.low.carrier), part, sorted);
    }
    auto expected = arg.name() + (check.high ? "_low" : "_expected");
    std::string high = check.high ? ", " + arg.name() + "_high" : "";
    if (check.computed && check.tolerance > 0) {
      high = fmt::format(", {} + {:.2g}", expected, check.tolerance);
      expected = fmt::format("{}.double() - {:.2g}", expected, check.tolerance);
    } else if (check.computed) {
      expected += fmt::format(".to({})", torch_dtype(arg.dtype));
      expected += !is_float(arg.dtype) ? ".long()" : arg.dtype > DType::kF32 ? ".float()" : "";
    }
    return fmt::format("count_wrong(\"{}\", {}, {}, show{})", arg.name(), actual, expected, high);
  }

  std::string compare_guard_bands(const Block& block) {
    const auto memory = block.members.front()->name() + "_memory";
    for (const Arg* arg : block.members) {
      const int bytes = bytes_of(arg->dtype);
      const auto words = fmt::format("{}.view(torch.int{})", memory, 8 * bytes);
      const std::uint64_t poison = 0x0101010101010101U * block.poison >> (64 - 8 * bytes);
      out_.add("    {}.fill_({:#x})  # Only these may be written.", view_of(words, *arg, block), poison);
    }
    return fmt::format("count_wrong(\"{0}\", {0}, torch.tensor({1:#x}), show)", memory, block.poison);
  }

  const Plan& plan_;
  const PythonLaunch& launch_;
  const std::set<std::string>& taken_;
  std::string device_;
  Listing out_;
};

}  // namespace

Listing python_trial(const Plan& plan, const PythonLaunch& launch, const std::set<std::string>& taken) {
  return launch.call.empty() ? Listing{} : PythonTrial(plan, launch, taken).write();
}

std::string python_helpers(const std::string& trial, const Plan& fault, const Plan& control) {
  if (!contains(trial, "count_wrong(")) {
    return "";
  }
  const auto any = [&](const auto& test) {
    return std::ranges::any_of(fault.checks, test) || std::ranges::any_of(control.checks, test);
  };
  const bool ranged = any([](const Check& check) { return check.high || check.tolerance > 0; });
  const char* high = ranged ? "high" : "expected";
  Listing out;
  out.add("\n\ndef count_wrong(name, actual, expected, show{}):", ranged ? ", high=None" : "");
  out.add("    actual, expected = torch.broadcast_tensors(actual.cpu().to(expected.dtype), expected)");
  if (ranged) {
    out.add("    high = expected if high is None else high.expand_as(expected)");
  }
  out.add("    right = {}", ranged ? "(expected <= actual) & (actual <= high)" : "actual == expected");
  if (any([](const Check& check) { return check.signed_zeros; })) {
    out.add(
        "    right &= (actual != 0) | (actual.signbit() == expected.signbit()) | (actual.signbit() == {}.signbit())",
        high);
  }
  if (any([](const Check& check) { return check.special; })) {
    out.add("    right |= actual.isnan() & {}",
            ranged ? "(expected.isnan() | (high - expected).isinf())" : "expected.isnan()");
  }
  out.add("    for at in map(tuple, (~right).nonzero()[: 5 if show else 0].tolist()):");
  out.add("        print(f\"{{name}}{{list(at)}}: expected {{expected[at].item()}}{}, actual {{actual[at].item()}}\")",
          ranged ? " to {high[at].item()}" : "");
  out.add("    return int((~right).sum())");
  return out.text() + (contains(trial, "Guarded(") ? fmt::format(kGuardedAllocations, fault.guard_bytes) : "");
}

}  // namespace kassay
