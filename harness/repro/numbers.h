#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "harness/inputs/drawn_case.h"

namespace kassay {

// Contents by path, under a repro's folder.
using ReproFiles = std::map<std::string, std::string>;

// Small numbers that every dtype holds exactly. The period is a prime, so that no two rows or tiles are alike.
struct Pattern {
  int salt = 0;
  int count = 8;
  int step = 2;
  int first = -7;
  int divisor = 1;

  [[nodiscard]] double at(std::int64_t i) const;
  // Integer arithmetic on `i`, which reads the same in each language.
  [[nodiscard]] std::string formula() const;
};

// Nothing if the arg's limits leave no room for one.
std::optional<Pattern> pattern_for(const Invocation& invocation, const Arg& arg);
// Whether its values are drawn at random, and so are ours to choose.
bool is_drawn(const Arg& arg);
// Every drawn arg that has a pattern.
Tensors patterned_inputs(const Invocation& invocation);

// How a program comes by a list of numbers.
struct NumberList {
  enum class Form { kConstant, kPattern, kListed, kFile };

  Form form = Form::kConstant;
  DType carrier = DType::kF32;  // f64, f32, i64 or i32: what the numbers are written as.
  std::int64_t count = 0;
  std::vector<std::string> numbers;  // As decimal_text gives them. One for a constant.
  Pattern pattern;
  std::string file;  // Raw `carrier`s.
};

// The shortest form. A file, named after `name`, is added to `files`.
NumberList describe_numbers(const Value& value, const std::string& name, const std::optional<Pattern>& pattern,
                            ReproFiles& files);

// The shortest text that reads back as element `i`, or nan, inf or -inf.
std::string decimal_text(const Value& value, std::int64_t i);

}  // namespace kassay
