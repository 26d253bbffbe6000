#include "harness/repro/numbers.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "references/encoding.h"

namespace kassay {
namespace {

constexpr int kPatternPeriod = 1009;
constexpr double kPatternReach = 7;
constexpr std::int64_t kFewValues = 12;
constexpr std::int64_t kMostListedValues = 256;
constexpr std::size_t kMostListedCharacters = 500;

DType carrier_of(DType dtype) {
  if (is_float(dtype)) {
    return dtype == DType::kF64 ? dtype : DType::kF32;
  }
  return bytes_of(dtype) == 8 || dtype == DType::kU32 ? DType::kI64 : DType::kI32;
}

template <typename Test>
bool holds_everywhere(const Value& value, const Test& test) {
  const auto count = value.size();
  for (std::int64_t i = 0; i < count; ++i) {
    if (!test(i)) {
      return false;
    }
  }
  return true;
}

std::string real_text(double number, DType dtype) {
  if (std::isnan(number)) {
    return "nan";
  }
  if (std::isinf(number)) {
    return fmt::format("{}", number);
  }
  if (number == 0 && std::signbit(number)) {
    return "-0.0";
  }
  if (number == std::trunc(number) && std::abs(number) < 1 << 24) {
    return fmt::format("{}", static_cast<int>(number));
  }
  const auto text = dtype == DType::kF64 ? fmt::format("{}", number) : fmt::format("{}", static_cast<float>(number));
  const bool looks_real = text.find_first_of(".e") != std::string::npos;
  return looks_real ? text : text + ".0";
}

}  // namespace

double Pattern::at(std::int64_t i) const {
  return static_cast<double>(i * (i + salt) % kPatternPeriod % count * step + first) / divisor;
}

std::string Pattern::formula() const {
  auto text = fmt::format("i * (i + {}) % {} % {}", salt, kPatternPeriod, count);
  if (step != 1) {
    text += fmt::format(" * {}", step);
  }
  if (first != 0) {
    text += fmt::format(" {} {}", first < 0 ? '-' : '+', std::abs(first));
  }
  return divisor == 1 ? text : fmt::format("({}) / {}.0", text, divisor);
}

std::optional<Pattern> pattern_for(const Invocation& invocation, const Arg& arg) {
  const int salt = 3 + 38 * static_cast<int>(&arg - invocation.args.data());
  const double low = std::max(arg.min.value_or(-kPatternReach), is_unsigned(arg.dtype) ? 0 : -kPatternReach);
  const double high = std::min(arg.max.value_or(kPatternReach), arg.dtype == DType::kBool ? 1 : kPatternReach);
  // Odd numbers, since a zero would hide a lost term.
  if (low == -kPatternReach && high == kPatternReach) {
    return Pattern{.salt = salt};
  }
  const int divisor = is_float(arg.dtype) && high - low < 2 && low >= -1 && high <= 1 ? 8 : 1;
  const double first = std::ceil(low * divisor);
  const double count = std::floor(high * divisor) - first + 1;
  if (count < 2) {
    return std::nullopt;
  }
  return Pattern{salt, static_cast<int>(count), 1, static_cast<int>(first), divisor};
}

bool is_drawn(const Arg& arg) {
  const auto& spec = *arg.spec;
  return arg.is_tensor() && spec.role != Role::kOut && spec.role != Role::kScratch && !spec.fill && !spec.value &&
         !spec.value_function && spec.file.empty() && spec.alias.empty();
}

Tensors patterned_inputs(const Invocation& invocation) {
  Tensors inputs;
  for (const auto& arg : invocation.args) {
    const auto pattern = is_drawn(arg) ? pattern_for(invocation, arg) : std::nullopt;
    if (!pattern) {
      continue;
    }
    Value value = make_value(arg.shape, arg.dtype);
    for_each_index(value.size(), [&](std::int64_t i) {
      if (value.is_real()) {
        value.reals[i] = pattern->at(i);
      } else {
        value.integers[i] = static_cast<Integer>(pattern->at(i));
      }
    });
    inputs[arg.name()] = share(std::move(value));
  }
  return inputs;
}

std::string decimal_text(const Value& value, std::int64_t i) {
  if (value.is_real()) {
    return real_text(value.reals[i], value.dtype);
  }
  return to_text(wrap_to(value.integers[i], DType::kI64));
}

NumberList describe_numbers(const Value& value, const std::string& name, const std::optional<Pattern>& pattern,
                            ReproFiles& files) {
  NumberList values{.carrier = carrier_of(value.dtype), .count = value.size()};
  const auto& carrier = info_of(values.carrier);
  const auto is_like_first = [&](std::int64_t i) {
    return encode_element(value, i, carrier) == encode_element(value, 0, carrier);
  };
  if (holds_everywhere(value, is_like_first)) {
    values.numbers = {values.count == 0 ? "0" : decimal_text(value, 0)};
    return values;
  }
  if (pattern && values.count > kFewValues &&
      holds_everywhere(value, [&](std::int64_t i) { return value.number(i) == pattern->at(i); })) {
    values.form = NumberList::Form::kPattern;
    values.pattern = *pattern;
    return values;
  }
  std::size_t characters = 0;
  for (std::int64_t i = 0; i < values.count && values.count <= kMostListedValues; ++i) {
    values.numbers.push_back(decimal_text(value, i));
    characters += values.numbers.back().size() + 2;
  }
  if (characters > 0 && characters <= kMostListedCharacters) {
    values.form = NumberList::Form::kListed;
    return values;
  }
  values.numbers.clear();
  std::string bytes(values.count * carrier.bytes, '\0');
  encode_tensor(value, values.carrier, reinterpret_cast<std::byte*>(bytes.data()));
  values.form = NumberList::Form::kFile;
  values.file = name + ".bin";
  if (files.try_emplace(values.file, bytes).first->second != bytes) {
    values.file = name + ".control.bin";
    files[values.file] = bytes;
  }
  return values;
}

}  // namespace kassay
