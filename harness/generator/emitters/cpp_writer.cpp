#include "harness/generator/emitters/cpp_writer.h"

namespace kassay::generator {
namespace {

std::string cpp_alias(DType dtype) {
  static const std::map<DType, std::string> kTypes{
      {DType::kF64, "double"},         {DType::kF32, "float"},          {DType::kF16, "__half"},
      {DType::kBF16, "__nv_bfloat16"}, {DType::kI64, "long long"},      {DType::kI32, "int"},
      {DType::kI16, "short"},          {DType::kI8, "signed char"},     {DType::kU64, "unsigned long long"},
      {DType::kU32, "unsigned"},       {DType::kU16, "unsigned short"}, {DType::kU8, "unsigned char"}};
  if (dtype == DType::kBool) {
    return "";
  }
  std::string alias = fmt::format("using {} = {};\n", name_of(dtype), kTypes.at(dtype));
  if (is_narrow_float(dtype)) {
    return fmt::format("#include <cuda_{}.h>\n{}", dtype == DType::kF16 ? "fp16" : "bf16", alias);
  }
  return alias;
}

std::string cpp_number(Integer number, DType dtype) {
  if (dtype == DType::kI32 && number > lowest_of(dtype)) {
    return number < 0 ? "(" + to_text(number) + ")" : to_text(number);
  }
  if (number == lowest_of(DType::kI64)) {
    return fmt::format("i64({} - 1)", to_text(number + 1));
  }
  std::string suffix = is_narrow_float(dtype) ? ".0f" : "";
  if (number > highest_of(DType::kI64)) {
    suffix = "ULL";
  }
  return fmt::format("{}({}{})", name_of(dtype), to_text(number), suffix);
}

}  // namespace

Spellings cpp_spellings(Spellings own) {
  own.merge(Spellings{{Builtin::kAbs, "{0} < {1} ? -{0} : {0}"},
                      {Builtin::kMin, "{1} < {0} ? {1} : {0}"},
                      {Builtin::kMax, "{0} < {1} ? {1} : {0}"},
                      {Builtin::kFma, "{0} * {1} + {2}"},
                      {Builtin::kClamp, "{0} < {1} ? {1} : {2} < {0} ? {2} : {0}"},
                      {Builtin::kDiv, "{0} / {1}"},
                      {Builtin::kRem, "{0} % {1}"},
                      {Builtin::kSelect, "{0} ? {1} : {2}"},
                      {Builtin::kRotate, "{0} << {1} | {0} >> (-{1} & (8 * sizeof({0}) - 1))"}});
  return with_common_spellings(std::move(own));
}

std::string CppWriter::write(const std::string& entry, const std::string& helper) {
  const std::vector<int> bounds = function_bounds(program_);
  const std::string heading = fmt::format("{} void kernel({}) {{", entry, parameters(0, program_.size()));
  if (bounds.size() <= 2) {
    write_function(heading, 0, program_.size());
  } else {
    for (std::size_t i = 1; i < bounds.size(); ++i) {
      write_function(fmt::format("{} void part{}({}) {{", helper, i, parameters(bounds[i - 1], bounds[i])),
                     bounds[i - 1], bounds[i]);
      lines_.add("");
    }
    lines_.open(heading);
    for (std::size_t i = 1; i < bounds.size(); ++i) {
      lines_.add(fmt::format("part{}({});", i, joined(parameter_names(program_, bounds[i - 1], bounds[i]))));
    }
    lines_.close("}");
  }
  std::set<DType> dtypes;
  for (const Statement& statement : program_.statements) {
    dtypes.insert(statement.type.dtype);
  }
  std::string aliases;
  for (const DType dtype : dtypes) {
    aliases += cpp_alias(dtype);
  }
  return aliases + "\n" + lines_.text();
}

void CppWriter::write_function(const std::string& heading, int first, int end) {
  lines_.open(heading);
  for (int id = first; id < end; ++id) {
    write_statement(id);
  }
  end_tiles();
  lines_.close("}");
}

std::string CppWriter::parameters(int first, int end) const {
  Words words;
  for (int id = first; id < end; ++id) {
    const Statement& statement = program_[id];
    if (statement.kind == Kind::kArgument) {
      words.push_back("i32 " + parameter_name(program_, id));
    } else if (is_parameter(statement)) {
      words.push_back(fmt::format("{}{}* {}", is_output(statement) ? "" : "const ", name_of(statement.type.dtype),
                                  parameter_name(program_, id)));
    }
  }
  return joined(words);
}

void CppWriter::write_statement(int id) {
  const Statement& statement = program_[id];
  if (statement.kind == Kind::kConstant || statement.kind == Kind::kArgument) {
    return;
  }
  if (statement.type.rank() > 0 || statement.kind == Kind::kReduce) {
    write_tile(id);
    return;
  }
  end_tiles();
  if (statement.kind == Kind::kLoop) {
    if (!statement.style.empty()) {
      lines_.add(statement.style == "rolled" ? "#pragma unroll 1" : "#pragma unroll 2");
    }
    lines_.open(fmt::format("for (i32 {0} = {1}; {0} {2} {3}; {0} += {4}) {{", value_name(id), operand(id, 0, {}),
                            statement.step > 0 ? '<' : '>', operand(id, 1, {}), statement.step));
  } else if (statement.kind == Kind::kIf) {
    lines_.open(fmt::format("if ({}) {{", operand(id, 0, {})));
  } else if (statement.kind == Kind::kElse) {
    lines_.close("}");
    lines_.open("else {");
  } else if (statement.kind == Kind::kEnd) {
    lines_.close("}");
  } else if (statement.kind == Kind::kAssign) {
    lines_.add(fmt::format("{} = {};", operand(id, 0, {}), operand(id, 1, {})));
  } else {
    lines_.add(fmt::format("{}{} {} = {};", statement.kind == Kind::kVariable ? "" : "const ",
                           name_of(statement.type.dtype), value_name(id), expression(id, {})));
  }
}

std::string CppWriter::element(int id, const Words& indices) const {
  const Statement& statement = program_[id];
  if (statement.kind == Kind::kConstant) {
    return cpp_number(statement.number, statement.type.dtype);
  }
  if (statement.kind == Kind::kArgument) {
    return parameter_name(program_, id);
  }
  return statement.type.rank() == 0 ? value_name(id) : tile_element(id, indices);
}

std::string CppWriter::operand(int id, int place, const Words& indices) const {
  return element(program_[id].operands[place], indices);
}

std::string CppWriter::applied(Builtin builtin, DType dtype, Words operands) const {
  if (builtin == Builtin::kAbs) {
    operands.push_back(cpp_number(0, dtype));
  }
  // It would be promoted to int, which may overflow.
  if (dtype == DType::kU16 && (builtin == Builtin::kMul || builtin == Builtin::kShl)) {
    operands[0] = "unsigned(" + operands[0] + ")";
  }
  const std::string text = spelled(spellings_, builtin, operands);
  return compares(builtin) || bits_of(dtype) >= 32 ? text : fmt::format("{}({})", name_of(dtype), text);
}

std::string CppWriter::expression(int id, const Words& indices) const {
  const Statement& statement = program_[id];
  const DType dtype = statement.type.dtype;
  Words operands;
  for (const int one : statement.operands) {
    operands.push_back(element(one, indices));
  }
  switch (statement.kind) {
    case Kind::kIota:
      return indices[statement.axis];
    case Kind::kLoad: {
      const Words place = window_indices(statement, indices, operands);
      std::string read =
          fmt::format("{}[{}]", parameter_name(program_, id), flat_index(place, statement.memory->shape));
      if (!statement.guarded) {
        return read;
      }
      return fmt::format("{} ? {} : {}", joined(bounds_checks(place, statement.memory->shape), " && "), read,
                         cpp_number(statement.number, dtype));
    }
    case Kind::kFetch: {
      const std::string read = fmt::format("{}[{}]", parameter_name(program_, id), operands[0]);
      return operands.size() == 1 ? read
                                  : fmt::format("{} ? {} : {}", operands[1], read, cpp_number(statement.number, dtype));
    }
    case Kind::kApply:
      return applied(statement.builtin, program_[statement.operands.back()].type.dtype, operands);
    case Kind::kCast: {
      const bool by_float = is_narrow_float(dtype) || is_narrow_float(program_.operand(id, 0).type.dtype);
      return fmt::format("static_cast<{}>({})", name_of(dtype), by_float ? "float(" + operands[0] + ")" : operands[0]);
    }
    case Kind::kVariable:
      return operands[0];
    default:
      throw Invalid("C++ has no such statement here");
  }
}

std::string CppWriter::folded(int id, const std::string& total, const std::string& next) const {
  Builtin builtin = program_[id].builtin;
  if (builtin == Builtin::kAbsMax || builtin == Builtin::kAbsSum) {
    builtin = builtin == Builtin::kAbsMax ? Builtin::kMax : Builtin::kAdd;
  }
  return applied(builtin, program_[id].type.dtype, {total, next});
}

std::string CppWriter::term(int id, const std::string& value) const {
  const Statement& statement = program_[id];
  const bool takes_sizes = statement.builtin == Builtin::kAbsMax || statement.builtin == Builtin::kAbsSum;
  return takes_sizes ? "(" + applied(Builtin::kAbs, statement.type.dtype, {value}) + ")" : value;
}

std::string CppWriter::store(int id, const Words& indices) const {
  const Statement& statement = program_[id];
  const std::string line = fmt::format("{}[{}] = {};", parameter_name(program_, id),
                                       flat_index(indices, statement.type.shape), operand(id, 0, indices));
  return statement.operands.size() == 1 ? line : fmt::format("if ({}) {}", operand(id, 1, indices), line);
}

}  // namespace kassay::generator
