#pragma once

#include "harness/suite/suite.h"

namespace kassay {

// Readers for the sections of a suite file. `suite` holds its path and its axes.
std::vector<Axis> read_axes(const YamlNode& node);
Axis read_axis(const std::string& name, const YamlNode& values);
KernelSpec read_kernel(const YamlNode& node, const Suite& suite);
std::vector<ArgSpec> read_args(const YamlNode& node, const Suite& suite);
// `explore` and `ranges`, and which strides the kernel is told. It comes last.
void read_exploring(const YamlNode& root, Suite& suite);

// Relative to the suite's file. Fails unless it is a file that can be read.
fs::path read_file_path(const std::string& text, const Place& place, const fs::path& suite_file);
// `python: file.py:name` or `cpp: file.cpp:name`.
UserFunction read_user_function(const YamlNode& node, const fs::path& suite_file);
std::optional<Formula> read_formula(const YamlNode& parent, std::string_view key);
void check_identifier(const std::string& name, const Place& place);

}  // namespace kassay
