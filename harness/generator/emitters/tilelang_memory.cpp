// TileLang's loads, stores and atomics. It guards by itself what reaches past the end of an arg.

#include <algorithm>

#include "harness/generator/emitters/tilelang_writer.h"

namespace kassay::generator {
namespace {

void require_atomic(const Statement& statement) {
  const DType dtype = statement.type.dtype;
  const bool picks = statement.builtin == Builtin::kMax || statement.builtin == Builtin::kMin;
  require((picks || statement.builtin == Builtin::kAdd) && (is_float(dtype) || bits_of(dtype) >= 32),
          "TileLang lacks this atomic");
  require(dtype != (picks ? DType::kI64 : DType::kU64), "some release writes CUDA for it that does not compile");
}

}  // namespace

void TileLangWriter::write_copy(int id, const std::string& from, const std::string& to) {
  require(program_[id].type.dtype != DType::kBool || element_count(program_[id].type.shape) <= threads(),
          "TileLang has no type for a long vector of booleans");
  lines_.add(fmt::format("T.copy({}, {})", from, to));
}

void TileLangWriter::write_fill(const std::string& region, const Type& type, Integer number) {
  const std::int64_t count = element_count(type.shape);
  require(type.rank() < 2 || count < threads() || count % threads() == 0, "older releases find no layout for it");
  require(type.dtype != DType::kBool || count <= threads(), "TileLang has no type for a long vector of booleans");
  lines_.add(fmt::format("T.fill({}, {})", region, tilelang_number(number, type.dtype)));
}

std::string TileLangWriter::slice_for(int id, const Type& type) {
  const int axis = program_[id].style == "slice" ? 0 : type.rank() - 1;
  require(program_[id].style == "slice" || axis > 0, "it has no columns");
  Type whole = type;
  whole.shape[axis] *= 2;
  Words starts(type.rank(), "0");
  if (program_[id].style != "first_columns") {
    starts[axis] = std::to_string(type.shape[axis]);
  }
  return tilelang_slice(allocate(fmt::format("v{}_whole", id), whole, false), starts, type.shape);
}

std::string TileLangWriter::in_slice(int id, int place) {
  const int operand = program_[id].operands[place];
  const std::string source = staged(id, place, false);
  std::string slice = slice_for(id, program_[operand].type);
  write_copy(operand, source, slice);
  return slice;
}

Words TileLangWriter::window_offsets(int id) const {
  Words offsets = operands(id, {});
  offsets.resize(program_[id].type.rank(), "0");
  return offsets;
}

void TileLangWriter::write_load(int id, const Words& indices) {
  const Statement& statement = program_[id];
  const std::string& style = statement.style;
  const std::string name = value_name(id);
  const std::string arg = parameter_name(program_, id);
  if (style == "safe_value") {
    require(statement.guarded, "nothing lies outside");
    buffers_.add(
        fmt::format("T.annotate_safe_value({{{}: {}}})", arg, tilelang_number(statement.number, statement.type.dtype)));
  }
  if (style == "shared" || style == "fragment" || style == "safe_value" || style == "vectorized") {
    return for_each_element(id, fmt::format("{} = {}", element(id, indices), expression(id, indices)));
  }
  require(statement.step == 1, "a copy is dense");
  if (style == "fill" || style == "part") {
    return write_padded_load(id);
  }
  require(statement.number == 0, "a copy fills with zeros");
  const std::string window = tilelang_slice(arg, window_offsets(id), statement.type.shape);
  if (style == "swizzled") {
    const Shape& shape = statement.type.shape;
    require(shape.size() == 2 && shape[0] % 8 == 0 && shape[1] * bytes_of(statement.type.dtype) % 32 == 0 &&
                bytes_of(statement.type.dtype) <= 4,
            "no swizzle of this tile");
    buffers_.add(fmt::format("T.annotate_layout({{{0}: make_swizzled_layout({0})}})", name));
    swizzles_ = true;
  }
  if (style == "slice" || style.ends_with("columns")) {
    // In a pipelined loop it would be a bulk copy, which leaves no gaps.
    require(style == "slice" || (style == "odd_columns") == (enclosing_blocks(program_)[id] >= 0), "not this style");
    const std::string slice = slice_for(id, statement.type);
    write_copy(id, window, slice);
    return write_copy(id, slice, name);
  }
  write_copy(id, window, name);
}

// Either a fill of the whole and a copy of the part that is there, or a copy of the whole and a fill of each margin.
void TileLangWriter::write_padded_load(int id) {
  const Statement& statement = program_[id];
  const Shape& shape = statement.type.shape;
  const std::string name = value_name(id);
  const Words offsets = window_offsets(id);
  const bool is_part = statement.style == "part";
  Shape inside = shape;
  for (int axis = 0; axis < std::ssize(statement.operands); ++axis) {
    const Statement& offset = program_.operand(id, axis);
    require(offset.kind == Kind::kConstant || (offset.kind == Kind::kArgument && !is_part), "the margin moves");
    inside[axis] = std::min(shape[axis], statement.memory->shape[axis] - static_cast<std::int64_t>(offset.number));
  }
  require(inside != shape && std::ranges::min(inside) > 0, "it has no margin");
  const Words corner(shape.size(), "0");
  const std::string window = tilelang_slice(parameter_name(program_, id), offsets, is_part ? inside : shape);
  if (is_part) {
    write_fill(name, statement.type, statement.number);
    return write_copy(id, window, tilelang_slice(name, corner, inside));
  }
  write_copy(id, window, name);
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (inside[axis] < shape[axis]) {
      Words ranges;
      for (const std::int64_t extent : shape) {
        ranges.push_back(fmt::format("0:{}", extent));
      }
      ranges[axis] = fmt::format("{} - {}:{}", statement.memory->shape[axis], offsets[axis], shape[axis]);
      Type margin = statement.type;
      margin.shape[axis] -= inside[axis];
      write_fill(fmt::format("{}[{}]", name, joined(ranges)), margin, statement.number);
    }
  }
}

void TileLangWriter::write_store(int id, const Words& indices) {
  const Statement& statement = program_[id];
  const std::string arg = parameter_name(program_, id);
  const int value = statement.operands[0];
  if (statement.style.empty() || statement.style == "vectorized") {
    const Words words = operands(id, indices);
    return for_each_element(id, fmt::format("{}[{}] = {}", arg, joined(indices), words[0]),
                            words.size() > 1 ? words[1] : "");
  }
  require(statement.operands.size() == 1, "a copy has no mask");
  if (statement.style == "copy") {
    write_copy(id, buffer_of(id, 0), arg);
  } else if (statement.style == "result") {
    require(!result_fragment(value).empty(), "it is in no fragment of its own");
    write_copy(id, result_fragment(value), arg);
  } else if (statement.style == "tail") {
    write_store_with_tail(id);
  } else {
    write_copy(id, in_slice(id, 0), arg);
  }
}

// From a larger buffer, as the last block of a grid does.
void TileLangWriter::write_store_with_tail(int id) {
  const Shape& shape = program_[id].type.shape;
  // With one axis older releases stop at an error, and the rest of the program would be lost.
  require(shape.size() == 2, "no tail of this");
  Type larger = program_[id].type;
  for (std::int64_t& extent : larger.shape) {
    extent = static_cast<std::int64_t>(std::bit_ceil(static_cast<std::uint64_t>(extent)));
  }
  if (larger.shape == shape) {
    larger.shape[0] *= 2;
  }
  const Words corner(shape.size(), "0");
  const std::string source = staged(id, 0, false);
  const std::string whole = allocate(fmt::format("v{}_whole", id), larger, false);
  write_fill(whole, larger, 1);
  write_copy(id, source, tilelang_slice(whole, corner, shape));
  write_copy(id, whole, tilelang_slice(parameter_name(program_, id), corner, larger.shape));
}

void TileLangWriter::write_atomic(int id, const Words& indices) {
  const Statement& statement = program_[id];
  require_atomic(statement);
  if (is_dense_atomic(program_, id)) {
    return write_dense_atomic(id, indices);
  }
  const Words words = operands(id, indices);
  const std::string arg = parameter_name(program_, id);
  const std::string_view name = info_of(statement.builtin).name;
  if (statement.style != "shared") {
    require(statement.style.empty() || statement.style == "ordered", "it is not dense");
    return for_each_element(id, fmt::format("T.atomic_{}({}[{}], {}{})", name, arg, words[0], words[1],
                                            statement.style.empty() ? "" : ", memory_order=\"acq_rel\""));
  }
  // A loop would have one thread read from the arg what another has written.
  require(enclosing_blocks(program_)[id] < 0, "it must run once");
  const std::string bins = allocate(value_name(id), {statement.type.dtype, statement.memory->shape}, false);
  const auto move = [&](const std::string& to, const std::string& from) {
    lines_.open(fmt::format("for i in T.Parallel({}):", statement.memory->shape[0]));
    lines_.add(fmt::format("{}[i] = {}[i]", to, from));
    lines_.close();
  };
  move(bins, arg);
  for_each_element(id, fmt::format("T.atomic_{}({}[{}], {})", name, bins, words[0], words[1]));
  move(arg, bins);
}

void TileLangWriter::write_dense_atomic(int id, const Words& indices) {
  const Statement& statement = program_[id];
  const Shape& shape = statement.type.shape;
  const Words words = operands(id, indices);
  const std::string arg = parameter_name(program_, id);
  const std::string_view name = info_of(statement.builtin).name;
  const Statement& offset = program_.operand(id, 0);
  require(offset.kind <= Kind::kArgument && offset.number < statement.memory->shape.back(), "it may start outside");
  Words offsets(shape.size(), "0");
  offsets.back() = words[0];
  if (statement.style == (words.size() > 2 ? "masked" : "dense")) {
    const std::string place = joined(window_indices(statement, indices, offsets));
    return for_each_element(id, fmt::format("T.atomic_{}({}[{}], {})", name, arg, place, words[1]),
                            words.size() > 2 ? words[2] : "");
  }
  require(words.size() == 2, "only a loop has a mask");
  if (statement.style.starts_with("tile")) {
    require(statement.style == "tile" || program_.operand(id, 1).kind != Kind::kConstant, "a fill gives no layout");
    return lines_.add(fmt::format("T.atomic_{}({}, {})", name, tilelang_slice(arg, offsets, shape),
                                  staged(id, 1, statement.style == "tile_fragment")));
  }
  require(statement.style == "pairs" || statement.style == "quads", "it has no indices");
  const int lanes = statement.style == "pairs" ? 2 : 4;
  const bool has_form = statement.type.dtype == DType::kF32 || (is_narrow_float(statement.type.dtype) && lanes == 2);
  // The kernel answers for the alignment and the bounds of these.
  require(statement.builtin == Builtin::kAdd && has_form && !statement.guarded && shape.back() % lanes == 0 &&
              offset.number % lanes == 0 && statement.memory->shape.back() % lanes == 0,
          "no vector atomic of this");
  const std::string source = staged(id, 1, false);
  Shape groups = shape;
  groups.back() /= lanes;
  Words first = indices;
  first.back() += fmt::format(" * {}", lanes);
  lines_.open(fmt::format("for {} in T.Parallel({}):", joined(indices), fmt::join(groups, ", ")));
  lines_.add(fmt::format("T.atomic_addx{}({}[{}], {}[{}])", lanes, arg,
                         joined(window_indices(statement, first, offsets)), source, joined(first)));
  lines_.close();
}

}  // namespace kassay::generator
