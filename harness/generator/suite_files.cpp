#include "harness/generator/suite_files.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "harness/suite/npy.h"

namespace kassay::generator {
namespace {

std::string npy_of(const Tensor& tensor, DType dtype) {
  Value value = make_value(tensor.shape, dtype);
  for (std::int64_t i = 0; i < value.size(); ++i) {
    if (is_float(dtype)) {
      value.reals[i] = to_real(tensor.values[i]);
    } else {
      value.integers[i] = tensor.values[i];
    }
  }
  return to_npy(value, dtype);
}

// A line of `args`. If `contents` has values, they go into a file.
std::string tensor_arg(const std::string& name, DType dtype, const Tensor& contents, std::string_view role,
                       const fs::path& folder) {
  std::string keys = fmt::format("name: {}, dtype: {}, shape: {}", name, name_of(dtype), to_text(contents.shape));
  if (role != "in") {
    keys += fmt::format(", role: {}", role);
  }
  if (!contents.values.empty()) {
    write_file(folder / (name + ".npy"), npy_of(contents, dtype));
    keys += fmt::format(", file: {}.npy", name);
  }
  return fmt::format("  - {{{}}}\n", keys);
}

}  // namespace

fs::path write_suite(const Dialect& dialect, const Program& program, const std::string& name, const std::string& about,
                     const fs::path& folder) {
  const std::vector<Known> known = evaluate(program);
  std::string args;
  std::string answers;
  std::string reference;
  for (int id = 0; id < program.size(); ++id) {
    const Statement& statement = program[id];
    if (!is_parameter(statement)) {
      continue;
    }
    const std::string arg = parameter_name(program, id);
    const DType dtype = statement.type.dtype;
    if (statement.kind == Kind::kArgument) {
      args += fmt::format("  - {{name: {}, dtype: i32, value: {}}}\n", arg, to_text(statement.number));
    } else if (statement.memory) {
      args += tensor_arg(arg, dtype, *statement.memory, is_output(statement) ? "inout" : "in", folder);
    } else {
      args += tensor_arg(arg, dtype, {.shape = statement.type.shape}, "out", folder);
    }
    if (is_output(statement)) {
      answers += tensor_arg("right_" + arg, dtype, known[id].last, "hidden", folder);
      // A plain copy would also fix the sign of each zero.
      reference += fmt::format("  {0}: right_{0}{1}\n", arg, is_float(dtype) ? " + 0" : "");
    }
  }
  std::string text =
      fmt::format("# {}\nversion: 1\nname: {}\nkernel:\n  toolchain: {}\n  source: {}\n  entry: kernel\n", about, name,
                  dialect.toolchain, dialect.file);
  const Json keys = dialect.keys(program);
  for (const auto& key : keys.items()) {
    text += fmt::format("  {}: {}\n", key.key(), dump_json(key.value()));
  }
  // The inputs are fixed, so kinds differ only in their poison, and the second has fences.
  text += "inputs: [exact, normal]\n";
  if (!dialect.refusals.empty()) {
    text += fmt::format("unsupported_if: {}\n", dump_json(dialect.refusals));
  }
  write_file(folder / dialect.file, dialect.write(program));
  write_file(folder / "suite.yaml", fmt::format("{}args:\n{}{}reference:\n{}", text, args, answers, reference));
  return folder / "suite.yaml";
}

}  // namespace kassay::generator
