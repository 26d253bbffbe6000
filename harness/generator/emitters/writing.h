#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "harness/generator/program.h"

// What the emitters have in common.
namespace kassay::generator {

using Words = std::vector<std::string>;
// Patterns in which {0}, {1} and {2} are the operands.
using Spellings = std::map<Builtin, std::string>;

class Lines {
 public:
  explicit Lines(int indent, int depth = 0) : indent_(indent), depth_(depth) {}

  void add(const std::string& line);
  // The lines that follow are indented, until close().
  void open(const std::string& line);
  // `line` may be empty, as in Python, where a block that has no lines gets a `pass`.
  void close(const std::string& line = "");
  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  int indent_;
  int depth_;
  bool block_is_empty_ = false;
  std::string text_;
};

std::string joined(const Words& words, std::string_view between = ", ");
inline std::string value_name(int id) { return fmt::format("v{}", id); }
// "(3,)" or "(3, 4)".
std::string python_tuple(const Shape& shape);
// A negative one is in brackets.
std::string python_number(Integer number, DType dtype);
int number_setting(const Program& program, const std::string& name);

// The operators that C++ and all of the DSLs write alike, and then `own`.
Spellings with_common_spellings(Spellings own);
// Throws Invalid if it is not among them.
std::string spelled(const Spellings& spellings, Builtin builtin, const Words& operands);

Words parameter_names(const Program& program, int first, int end);
// "i", "j": a name for the index along each axis.
Words index_names(int rank);
// For an expansion, transpose, reshape or flip: where the element at `indices` lies in the operand.
Words source_indices(const Program& program, int id, Words indices, std::string_view division);
// Where the element at `indices` lies in a load's memory. `offsets` is empty, or has one for each axis.
Words window_indices(const Statement& load, Words indices, const Words& offsets);
// That each index is below its extent.
Words bounds_checks(const Words& indices, const Shape& shape);
std::string flat_index(const Words& indices, const Shape& shape);

}  // namespace kassay::generator
