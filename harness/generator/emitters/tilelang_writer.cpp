#include "harness/generator/emitters/tilelang_writer.h"

#include <algorithm>

namespace kassay::generator {
namespace {

constexpr std::int64_t kMostSharedBytes = 128 << 10;
constexpr std::int64_t kMostBooleanLanes = 4;  // TileLang has no CUDA type for a longer vector of them.

const Spellings& tilelang_spellings() {
  static const Spellings kSpellings = with_common_spellings({{Builtin::kAbs, "T.abs({0})"},
                                                             {Builtin::kMin, "T.min({0}, {1})"},
                                                             {Builtin::kMax, "T.max({0}, {1})"},
                                                             {Builtin::kFma, "{0} * {1} + {2}"},
                                                             {Builtin::kClamp, "T.clamp({0}, {1}, {2})"},
                                                             {Builtin::kDiv, "T.truncdiv({0}, {1})"},
                                                             {Builtin::kRem, "T.truncmod({0}, {1})"},
                                                             {Builtin::kCeilDiv, "T.ceildiv({0}, {1})"},
                                                             {Builtin::kFloatRem, "T.fmod({0}, {1})"},
                                                             {Builtin::kFloorDiv, "{0} // {1}"},
                                                             {Builtin::kFloorMod, "{0} % {1}"},
                                                             {Builtin::kSelect, "T.if_then_else({0}, {1}, {2})"},
                                                             {Builtin::kPopcount, "T.popcount({0})"},
                                                             {Builtin::kLeadingZeros, "T.clz({0})"},
                                                             {Builtin::kCube, "T.pow({0}, 3)"},
                                                             {Builtin::kCopySign, "T.copysign({0}, {1})"},
                                                             {Builtin::kFloor, "T.floor({0} * {1})"},
                                                             {Builtin::kCeil, "T.ceil({0} * {1})"},
                                                             {Builtin::kTrunc, "T.trunc({0} * {1})"},
                                                             {Builtin::kRound, "T.round({0} * {1})"}});
  return kSpellings;
}

std::string tilelang_dtype(DType dtype) { return fmt::format("\"{}\"", info_of(dtype).long_name); }

std::string tilelang_parameter(const Program& program, int id) {
  const Statement& statement = program[id];
  if (statement.kind == Kind::kArgument) {
    return parameter_name(program, id) + ": T.int32";
  }
  return fmt::format("{}: T.Tensor({}, {})", parameter_name(program, id),
                     python_tuple(statement.memory ? statement.memory->shape : statement.type.shape),
                     tilelang_dtype(statement.type.dtype));
}

std::string tilelang_call(const Statement& statement, Words operands) {
  const DType dtype = statement.type.dtype;
  if (rounds_quarter(statement.builtin)) {
    operands.push_back(fmt::format("T.{}(0.25)", info_of(dtype).long_name));
  }
  require(statement.builtin != Builtin::kCopySign || bits_of(dtype) >= 32, "older releases lack it for 16 bits");
  if (statement.style == "eager") {
    require(statement.builtin == Builtin::kSelect, "only a choice can work out both of its arms");
    return fmt::format("T.Select({})", joined(operands));
  }
  const std::string call = spelled(tilelang_spellings(), statement.builtin, operands);
  // It gives an i32.
  return statement.builtin == Builtin::kLeadingZeros ? fmt::format("T.cast({}, {})", call, tilelang_dtype(dtype))
                                                     : call;
}

}  // namespace

std::string tilelang_number(Integer number, DType dtype) {
  require(number > lowest_of(DType::kI64) && number <= highest_of(DType::kI64), "TileLang takes no such number");
  return fmt::format("T.{}({})", info_of(dtype).long_name, python_number(number, dtype));
}

std::string tilelang_slice(const std::string& name, const Words& starts, const Shape& shape) {
  Words ranges;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    ranges.push_back(starts[axis] == "0" ? fmt::format("0:{}", shape[axis])
                                         : fmt::format("{0}:{0} + {1}", starts[axis], shape[axis]));
  }
  return fmt::format("{}[{}]", name, joined(ranges));
}

std::string TileLangWriter::write() {
  Words parameters;
  std::string kernels;
  const std::vector<int> bounds = function_bounds(program_);
  for (std::size_t function = 1; function < bounds.size(); ++function) {
    buffers_ = lines_ = Lines(4, 3);
    shared_bytes_ = 0;
    for (int id = bounds[function - 1]; id < bounds[function]; ++id) {
      if (is_parameter(program_[id])) {
        parameters.push_back(tilelang_parameter(program_, id));
      }
      write_statement(id);
    }
    kernels += fmt::format("        with T.Kernel(1, threads={}):\n{}{}", threads(), buffers_.text(), lines_.text());
  }
  return fmt::format(R"(import tilelang.language as T
{}

def kernel():
    @T.prim_func
    def main({}):
{}
    return main
)",
                     swizzles_ ? "from tilelang.layout import make_swizzled_layout\n" : "", joined(parameters),
                     kernels);
}

// What needs no buffer: a scalar, or plain arithmetic on coordinates and args. TileLang's simplifier should see that
// whole, and most of its time goes by the number of loops.
bool TileLangWriter::is_inline(int id) const {
  const Statement& statement = program_[id];
  if (statement.type.rank() == 0 || statement.kind == Kind::kConstant || statement.style == "inline") {
    return true;
  }
  const bool may_be = statement.kind == Kind::kIota || statement.kind == Kind::kLoad || statement.kind == Kind::kCast ||
                      (statement.kind == Kind::kApply && statement.operands.size() < 3);
  return may_be && statement.style.empty() &&
         std::ranges::all_of(statement.operands, [&](int one) { return is_inline(one); });
}

// Whether each element's expression has a boolean in it, once TileLang has lowered it.
bool TileLangWriter::has_condition(int id) const {
  const Statement& statement = program_[id];
  const DType dtype = statement.type.dtype;
  const bool is_signed_integer = !is_float(dtype) && !is_unsigned(dtype);
  const bool tests_sign = statement.builtin == Builtin::kAbs || statement.builtin == Builtin::kFloorDiv ||
                          statement.builtin == Builtin::kFloorMod || statement.builtin == Builtin::kCeilDiv;
  if (dtype == DType::kBool || (tests_sign && is_signed_integer)) {
    return true;
  }
  return std::ranges::any_of(statement.operands, [&](int one) {
    const Type& type = program_[one].type;
    return type.rank() > 0 && (is_inline(one) ? has_condition(one) : type.dtype == DType::kBool);
  });
}

std::string TileLangWriter::allocate(const std::string& name, const Type& type, bool as_fragment) {
  const std::int64_t count = element_count(type.shape);
  if (as_fragment) {
    require(count % threads() == 0 || threads() % count == 0, "the threads share this unevenly");
    require(type.dtype != DType::kBool || count <= kMostBooleanLanes * threads(), "a thread has too many booleans");
  } else {
    // A bulk copy anywhere in the program merges neighbouring loops, and no barrier then fits into a part of a warp.
    const bool splits_warp = count > 32 && count < threads() && count % 32 != 0;
    require(!splits_warp || !std::has_single_bit(static_cast<std::uint64_t>(threads())), "TileLang may refuse it");
    shared_bytes_ += count * bytes_of(type.dtype);
    require(shared_bytes_ <= kMostSharedBytes, "too much shared memory");
  }
  buffers_.add(fmt::format("{} = T.alloc_{}({}, {})", name, as_fragment ? "fragment" : "shared",
                           python_tuple(type.rank() == 0 ? Shape{1} : type.shape), tilelang_dtype(type.dtype)));
  return name;
}

std::string TileLangWriter::staged(int id, int place, bool as_fragment) {
  const int source = program_[id].operands[place];
  if (!is_inline(source) && is_fragment(source) == as_fragment) {
    return value_name(source);
  }
  return copied(id, place, as_fragment);
}

std::string TileLangWriter::buffer_of(int id, int place) {
  const int source = program_[id].operands[place];
  return staged(id, place, !is_inline(source) && is_fragment(source));
}

std::string TileLangWriter::copied(int id, int place, bool as_fragment) {
  const int source = program_[id].operands[place];
  std::string copy = allocate(fmt::format("v{}_{}", id, place), program_[source].type, as_fragment);
  if (program_[source].kind == Kind::kConstant) {
    write_fill(copy, program_[source].type, program_[source].number);
  } else if (is_inline(source)) {
    const Words indices = index_names(program_[source].type.rank());
    for_each_element(source, fmt::format("{}[{}] = {}", copy, joined(indices), element(source, indices)));
  } else {
    write_copy(source, value_name(source), copy);
  }
  return copy;
}

std::string TileLangWriter::element(int id, const Words& indices) const {
  const Statement& statement = program_[id];
  if (statement.kind == Kind::kConstant) {
    const bool is_index = statement.type == Type{} && statement.number >= 0;
    return is_index ? to_text(statement.number) : tilelang_number(statement.number, statement.type.dtype);
  }
  if (statement.kind == Kind::kArgument) {
    return parameter_name(program_, id);
  }
  if (!is_inline(id) || statement.kind == Kind::kReduce) {
    return fmt::format("{}[{}]", value_name(id), statement.type.rank() > 0 ? joined(indices) : "0");
  }
  return statement.kind == Kind::kLoop ? value_name(id) : "(" + expression(id, indices) + ")";
}

Words TileLangWriter::operands(int id, const Words& indices) const {
  Words words;
  for (const int one : program_[id].operands) {
    words.push_back(element(one, indices));
  }
  return words;
}

std::string TileLangWriter::expression(int id, const Words& indices) const {
  const Statement& statement = program_[id];
  const DType dtype = statement.type.dtype;
  Words words = operands(id, indices);
  const auto or_fill = [&](const std::string& condition, const std::string& read) {
    return fmt::format("T.if_then_else({}, {}, {})", condition, read, tilelang_number(statement.number, dtype));
  };
  // Python would work out what two plain numbers come to, by its own rules.
  if (statement.kind != Kind::kLoad && !words.empty() && std::isdigit(words[0][0]) != 0) {
    words[0] = "T.int32(" + words[0] + ")";
  }
  switch (statement.kind) {
    case Kind::kIota:
      return indices[statement.axis];
    case Kind::kLoad: {
      const Words place = window_indices(statement, indices, words);
      const std::string read = fmt::format("{}[{}]", parameter_name(program_, id), joined(place));
      const bool checks = statement.guarded && statement.style != "safe_value";
      return checks ? or_fill(joined(bounds_checks(place, statement.memory->shape), " and "), read) : read;
    }
    case Kind::kFetch: {
      const std::string read = fmt::format("{}[{}]", parameter_name(program_, id), words[0]);
      return words.size() > 1 ? or_fill(words[1], read) : read;
    }
    case Kind::kApply:
      return tilelang_call(statement, words);
    case Kind::kCast:
      if (statement.style == "bits") {
        const DType from = program_.operand(id, 0).type.dtype;
        require(is_in(Domain::kIntegers, from) && is_in(Domain::kIntegers, dtype) && bits_of(from) == bits_of(dtype),
                "this cast changes bits");
        return fmt::format("T.reinterpret({}, {})", words[0], tilelang_dtype(dtype));
      }
      return fmt::format("T.cast({}, {})", words[0], tilelang_dtype(dtype));
    case Kind::kVariable:
      require(statement.type.rank() > 0, "an expression cannot hold what a scalar was");
      return words[0];
    default:
      throw Invalid("TileLang has no such statement");
  }
}

void TileLangWriter::for_each_element(int id, const std::string& line, const std::string& condition) {
  const Statement& statement = program_[id];
  const Shape& shape = statement.type.shape;
  const bool has_fragment =
      is_fragment(id) || std::ranges::any_of(statement.operands, [&](int one) { return is_fragment(one); });
  Words headings;
  if (statement.style == "rows" || statement.style == "vectorized") {
    require(shape.size() == 2 && shape[1] <= 64 && !has_fragment, "no thread can take a row of this");
    require(statement.style == "rows" || std::has_single_bit(static_cast<std::uint64_t>(shape[1])), "no vector");
    const auto is_formula = [&](int one) {
      return program_[one].type.rank() > 0 && is_inline(one) && program_[one].kind >= Kind::kApply;
    };
    require(statement.style == "rows" || std::ranges::none_of(statement.operands, is_formula),
            "TileLang stops at a vectorised loop with several casts");
    require(!has_condition(id) || shape[1] <= kMostBooleanLanes, "a row has too many booleans");
    headings = {fmt::format("for i in T.Parallel({}):", shape[0]),
                fmt::format("for j in T.{}({}):", statement.style == "rows" ? "serial" : "vectorized", shape[1])};
  } else {
    const bool is_scalar = statement.style == "scalar" || (has_condition(id) && element_count(shape) > threads());
    // A fragment's layout would overrule the width.
    require(!is_scalar || !has_fragment || element_count(shape) <= kMostBooleanLanes * threads(), "it is vectorised");
    headings = {fmt::format("for {} in T.Parallel({}{}):", joined(index_names(statement.type.rank())),
                            fmt::join(shape, ", "), is_scalar && !has_fragment ? ", coalesced_width=T.int32(1)" : "")};
  }
  if (!condition.empty()) {
    headings.push_back(fmt::format("if {}:", condition));
  }
  for (const std::string& heading : headings) {
    lines_.open(heading);
  }
  lines_.add(line);
  for (std::size_t i = 0; i < headings.size(); ++i) {
    lines_.close();
  }
}

void TileLangWriter::write_statement(int id) {
  const Statement& statement = program_[id];
  const Words indices = index_names(statement.type.rank());
  switch (statement.kind) {
    case Kind::kAssign:
      if (!accumulates_in_place(statement.operands[1])) {
        for_each_element(id, joined(operands(id, indices), " = "));
      }
      return;
    case Kind::kLoop:
      return write_loop(id, operands(id, indices));
    case Kind::kIf:
      return lines_.open(fmt::format("if {}:", operands(id, indices)[0]));
    case Kind::kElse:
      lines_.close();
      return lines_.open("else:");
    case Kind::kEnd:
      if (const int opener = enclosing_blocks(program_)[id]; program_[opener].style == "while") {
        lines_.add(
            fmt::format("{0} = {0} + {1}", value_name(opener), tilelang_number(program_[opener].step, DType::kI32)));
      }
      return lines_.close();
    case Kind::kStore:
      return write_store(id, indices);
    case Kind::kAtomic:
      return write_atomic(id, indices);
    default:
      return write_value(id, indices);
  }
}

void TileLangWriter::write_loop(int id, const Words& bounds) {
  const Statement& statement = program_[id];
  const std::string counter = value_name(id);
  const std::int64_t step = statement.step;
  if (statement.style.empty()) {
    lines_.open(fmt::format("for {} in T.serial({}, {}):", counter, joined(bounds), step));
  } else if (statement.style == "while") {
    buffers_.add(counter + " = T.alloc_var(\"int32\")");
    lines_.add(fmt::format("{} = T.cast({}, \"int32\")", counter, bounds[0]));
    lines_.open(fmt::format("while {} {} {}:", counter, step > 0 ? '<' : '>', bounds[1]));
  } else if (statement.style == "break") {
    lines_.open(fmt::format("for {} in T.serial({} + {}, {}):", counter, joined(bounds), 3 * step, step));
    lines_.open(fmt::format("if {} {} {}:", counter, step > 0 ? ">=" : "<=", bounds[1]));
    lines_.add("break");
    lines_.close();
  } else if (statement.style == "unrolled") {
    require(program_.operand(id, 0).kind == Kind::kConstant && program_.operand(id, 1).kind == Kind::kConstant,
            "an unrolled loop needs constant bounds");
    lines_.open(fmt::format("for {} in T.unroll({}, {}):", counter, joined(bounds), step));
  } else {
    static const std::map<std::string, int> kStages{{"one_stage", 1}, {"pipelined", 2}, {"three_stages", 3}};
    require(step == 1, "a pipelined loop has no step");
    lines_.open(
        fmt::format("for {} in T.Pipelined({}, num_stages={}):", counter, joined(bounds), kStages.at(statement.style)));
  }
}

void TileLangWriter::write_value(int id, const Words& indices) {
  const Statement& statement = program_[id];
  if (statement.kind == Kind::kCast && is_narrow_float(statement.type.dtype)) {
    const DType from = program_.operand(id, 0).type.dtype;
    require(is_float(from) || bits_of(from) < 64, "the CUDA that TileLang writes for this cast does not compile");
  }
  if (is_inline(id) && statement.kind != Kind::kReduce) {
    // It is worked out where it is used, by when a variable may have changed.
    const auto may_change = [&](int one) { return program_[one].kind == Kind::kVariable || is_fragment(one); };
    require(statement.type.rank() > 0 || statement.style.empty(), "a scalar has no buffer");
    require(std::ranges::none_of(statement.operands, may_change) && !element(id, indices).empty(), "it needs a buffer");
    return;
  }
  if (accumulates_in_place(id)) {
    return write_product(id);
  }
  allocate(value_name(id), statement.type, is_fragment(id));
  switch (statement.kind) {
    case Kind::kLoad:
      return write_load(id, indices);
    case Kind::kExpand:
    case Kind::kTranspose:
    case Kind::kReshape:
    case Kind::kFlip:
    case Kind::kGather:
      return write_rearrangement(id, indices);
    case Kind::kReduce:
      return write_reduction(id);
    case Kind::kScan:
      return write_scan(id);
    case Kind::kDot:
      return write_product(id);
    default:
      break;
  }
  if (statement.style.starts_with("copy")) {
    require(!has_condition(id), "no copy makes this cast");
    return write_copy(id, buffer_of(id, 0), value_name(id));
  }
  for_each_element(id, fmt::format("{} = {}", element(id, indices), expression(id, indices)));
}

void TileLangWriter::write_rearrangement(int id, const Words& indices) {
  const Statement& statement = program_[id];
  const std::string name = value_name(id);
  const int operand = statement.operands[0];
  if (statement.style == "whole") {
    require(!has_condition(id), "booleans are moved one by one");
    return lines_.add(fmt::format("T.transpose({}, {})", staged(id, 0, false), name));
  }
  if (statement.style == "view" || statement.style == "view_fragment") {
    const std::string source = staged(id, 0, is_fragment(id));
    lines_.add(fmt::format("{}_view = T.reshape({}, {})", name, source, python_tuple(statement.type.shape)));
    return write_copy(id, name + "_view", name);
  }
  Words from = indices;
  if (statement.kind == Kind::kGather) {
    from[statement.axis] = element(statement.operands[1], indices);
  } else if (statement.style == "negative") {
    from[statement.axis] = "-1 - " + indices[statement.axis];
  } else {
    from = source_indices(program_, id, indices, "//");
  }
  // As in a softmax, where each thread has the results for its own rows.
  const bool reads_result = statement.kind == Kind::kExpand && is_fragment(id) &&
                            program_[operand].kind == Kind::kReduce && !result_fragment(operand).empty() &&
                            program_.operand(operand, 0).type == statement.type &&
                            program_[operand].axis == statement.axis;
  const std::string source = reads_result ? result_fragment(operand) : staged(id, 0, false);
  for_each_element(id, fmt::format("{} = {}[{}]", element(id, indices), source, joined(from)));
}

}  // namespace kassay::generator
