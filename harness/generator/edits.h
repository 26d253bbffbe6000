#pragma once

#include <optional>

#include "harness/generator/dialect.h"

// An edit need not keep a program's answer, only its having one.
namespace kassay::generator {

inline constexpr int kMostParameters = 120;  // A suite has 256 args, and each output also needs one for its answer.

// Without what no output needs. Nothing if no output is left, or it is not valid.
std::optional<Program> tidied(const Dialect& dialect, const Program& program);

// Without these statements. What still refers to one of them is left invalid.
Program without_statements(const Program& program, const std::set<int>& dropped);

// Whether a suite and the dialect can take both together.
bool can_append(const Dialect& dialect, const Program& program, const Program& function);
// Its outputs come after those of `program`, whose settings then hold for both.
void append_function(Program& program, const Program& function);

// Turns a statement into an input that holds the values which it had, so that all behind it can go. False if it cannot.
bool cut_at(Program& program, int id, const Known& known);

// Whether it has all of these constructs, which may be plain, narrow or detailed.
bool has_constructs(const Program& program, const std::set<std::string>& constructs);

// A program in which no value comes from all of these constructs together.
std::optional<Program> without_constructs(const Dialect& dialect, const Program& program,
                                          const std::set<std::string>& constructs);

}  // namespace kassay::generator
