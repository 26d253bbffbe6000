// TileLang's reductions, scans and products. An awkward size has a style of its own, so that its faults have a name.

#include <algorithm>

#include "harness/generator/emitters/tilelang_writer.h"

namespace kassay::generator {
namespace {

constexpr std::int64_t kThreadsOfWarp = 32;

bool is_power_of_two(std::int64_t number) { return std::has_single_bit(static_cast<std::uint64_t>(number)); }

void require_oddness(const Statement& statement, const std::string& oddness) {
  require(oddness.empty() ? !statement.style.starts_with("odd") : statement.style == oddness, "not this style");
}

// Threads reduce by exchanges between pairs, so those that share a line should number a power of two.
std::string oddness_of_reduction(const Shape& shape, int axis, std::int64_t threads) {
  if (threads % kThreadsOfWarp != 0) {
    return "odd_warp";
  }
  if (is_power_of_two(element_count(shape) * threads)) {
    return "";
  }
  require(is_power_of_two(shape.back()) || !is_power_of_two(threads) || element_count(shape) <= threads,
          "no release finds a layout for it");
  const bool is_last = axis + 1 == std::ssize(shape);
  return is_power_of_two(shape.back()) && (is_last || is_power_of_two(threads)) ? "odd_rows" : "odd_extent";
}

// Each warp should have a multiple of 16 rows and 8 columns. From 64 rows on, four warps work as one down the rows,
// and want 16 columns.
std::string oddness_of_product(const Shape& shape, std::int64_t warps) {
  const std::int64_t group = shape[0] >= 64 && warps % 4 == 0 ? 4 : 1;
  bool is_even = false;
  for (std::int64_t down = group; down <= warps; down += group) {
    is_even = is_even || (warps % down == 0 && shape[0] % (16 * down) == 0 && shape[1] % (8 * warps / down) == 0);
  }
  if (!is_even) {
    return "odd_warps";
  }
  if (shape[1] % 16 != 0) {
    return "odd_width";
  }
  return group > 1 && shape[1] % (16 * warps / group) != 0 ? "odd_groups" : "";
}

}  // namespace

// The product goes back into the variable that it is added to, and nowhere else.
bool TileLangWriter::accumulates_in_place(int id) const {
  if (program_[id].kind != Kind::kDot || id + 1 == program_.size()) {
    return false;
  }
  const int total = program_[id].operands[2];
  const auto uses = [&](const Statement& statement) { return std::ranges::count(statement.operands, id) > 0; };
  return is_fragment(total) && program_[id + 1].kind == Kind::kAssign &&
         program_[id + 1].operands == std::vector{total, id} && std::ranges::count_if(program_.statements, uses) == 1;
}

std::string TileLangWriter::result_fragment(int id) const {
  const Statement& statement = program_[id];
  if (statement.kind == Kind::kDot) {
    return value_name(id) + "_2";
  }
  const bool has_one = statement.style.empty() || statement.style.starts_with("odd") || statement.style == "onto";
  return statement.kind == Kind::kReduce && has_one ? value_name(id) + "_1" : "";
}

void TileLangWriter::write_reduction(int id) {
  static const Spellings kNames{{Builtin::kAdd, "sum"},       {Builtin::kMax, "max"},      {Builtin::kMin, "min"},
                                {Builtin::kAnd, "bitand"},    {Builtin::kOr, "bitor"},     {Builtin::kXor, "bitxor"},
                                {Builtin::kAbsMax, "absmax"}, {Builtin::kAbsSum, "abssum"}};
  const Statement& statement = program_[id];
  const Statement& operand = program_.operand(id, 0);
  const std::string name = spelled(kNames, statement.builtin, {});
  const std::string value = value_name(id);
  if (statement.style == "warp") {
    return write_warp_reduction(id, name);
  }
  require_oddness(statement, oddness_of_reduction(operand.type.shape, statement.axis, threads()));
  require((statement.style == "onto") == (statement.operands.size() > 1), "not this style");
  if (statement.style == "shared") {
    return lines_.add(fmt::format("T.reduce_{}({}, {}, dim={})", name, staged(id, 0, false), value, statement.axis));
  }
  const std::string source = operand.kind == Kind::kDot ? result_fragment(statement.operands[0]) : staged(id, 0, true);
  if (statement.style == "kept_axis") {
    require(statement.type.rank() == 1, "a scalar keeps its axis anyway");
    Type kept = operand.type;
    kept.shape[statement.axis] = 1;
    lines_.add(
        fmt::format("T.reduce_{}({}, {}, dim={})", name, source, allocate(value + "_1", kept, true), statement.axis));
    lines_.open(fmt::format("for i, j in T.Parallel({}):", fmt::join(kept.shape, ", ")));
    lines_.add(fmt::format("{0}[{1}] = {0}_1[i, j]", value, statement.axis == 0 ? 'j' : 'i'));
    return lines_.close();
  }
  const bool goes_on = statement.style == "onto";
  const std::string result = goes_on ? copied(id, 1, true) : allocate(value + "_1", statement.type, true);
  lines_.add(fmt::format("T.reduce_{}({}, {}, dim={}{})", name, source, result, statement.axis,
                         goes_on ? ", clear=False" : ""));
  write_copy(id, result, value);
}

// Every warp reduces every row, and one thread keeps the result.
void TileLangWriter::write_warp_reduction(int id, const std::string& name) {
  const Statement& statement = program_[id];
  const Shape& shape = program_.operand(id, 0).type.shape;
  require(shape[statement.axis] == kThreadsOfWarp && threads() % kThreadsOfWarp == 0 && statement.operands.size() == 1,
          "a line is not one warp long");
  require(statement.builtin != Builtin::kXor && statement.builtin < Builtin::kAbsMax, "no warp has this reduction");
  const std::string source = staged(id, 0, false);
  const std::string value = value_name(id);
  Words place(shape.size(), "i");
  place[statement.axis] = "T.get_lane_idx()";
  buffers_.add(fmt::format("{}_own = T.alloc_local((1,), \"{}\")", value, info_of(statement.type.dtype).long_name));
  lines_.open(fmt::format("for i in T.serial(0, {}):", element_count(statement.type.shape)));
  lines_.add(fmt::format("{}_own[0] = T.warp_reduce_{}({}[{}])", value, name, source, joined(place)));
  lines_.open("if T.get_thread_binding() == 0:");
  lines_.add(fmt::format("{0}[i] = {0}_own[0]", value));
  lines_.close();
  lines_.close();
}

void TileLangWriter::write_scan(int id) {
  static const Spellings kNames{{Builtin::kAdd, "cumsum"}, {Builtin::kMax, "cummax"}};
  const Statement& statement = program_[id];
  require(is_power_of_two(threads()), "a scan needs a power of two of threads");
  const bool in_place = statement.style == "slice" || statement.style.ends_with("columns");
  const std::string source = in_place ? in_slice(id, 0) : staged(id, 0, is_fragment(id));
  lines_.add(fmt::format("T.{}({}, {}, dim={}{})", spelled(kNames, statement.builtin, {}), source,
                         in_place ? source : value_name(id), statement.axis,
                         statement.backwards ? ", reverse=True" : ""));
  if (in_place) {
    write_copy(id, source, value_name(id));
  }
}

// The left or right one. T.gemm itself transposes what has just been loaded.
std::string TileLangWriter::factor(int id, int place, Words& options) {
  const std::string& style = program_[id].style;
  const Statement& operand = program_.operand(id, place);
  if (place == 0 && style.ends_with("columns")) {
    return in_slice(id, place);
  }
  if (style == (place == 0 ? "registers" : "right_registers")) {
    return copied(id, place, true);
  }
  if (operand.kind == Kind::kTranspose && operand.style.empty() && program_[operand.operands[0]].kind == Kind::kLoad &&
      !is_fragment(operand.operands[0])) {
    options.push_back(fmt::format("transpose_{}=True", place == 0 ? 'A' : 'B'));
    const int load = operand.operands[0];
    return is_inline(load) ? value_name(program_[id].operands[place]) + "_0" : value_name(load);
  }
  // T.gemm chooses a layout for each factor, so one buffer cannot serve twice.
  const auto multiplies = [&](const Statement& other) {
    return other.kind == Kind::kDot && std::ranges::count(other.operands, program_[id].operands[place]) > 0;
  };
  const bool is_own = std::ranges::count_if(program_.statements, multiplies) == 1 && operand.style != "swizzled" &&
                      program_[id].operands[0] != program_[id].operands[1] && operand.kind != Kind::kScan;
  return is_own ? staged(id, place, false) : copied(id, place, false);
}

void TileLangWriter::write_product(int id) {
  const Statement& statement = program_[id];
  const Type& left = program_.operand(id, 0).type;
  const Shape& shape = statement.type.shape;
  const std::int64_t warps = threads() / kThreadsOfWarp;
  require(threads() % kThreadsOfWarp == 0, "a product needs whole warps");
  require(shape[0] % 16 == 0 && shape[1] % 8 == 0 && left.shape[1] % (left.dtype == DType::kI8 ? 32 : 16) == 0 &&
              shape[0] / 16 * (shape[1] / 8) >= warps,
          "the warps cannot share this product");
  require_oddness(statement, oddness_of_product(shape, warps));
  Words options;
  const std::string a = factor(id, 0, options);
  const std::string b = factor(id, 1, options);
  if (statement.style == "FullRow" || statement.style == "FullCol") {
    options.push_back("policy=T.GemmWarpPolicy." + statement.style);
  }
  std::string sum;
  if (statement.style == "clear") {
    const Statement& start = program_.operand(id, 2);
    require(start.kind == Kind::kConstant && start.number == 0, "it does not start from zero");
    sum = allocate(result_fragment(id), statement.type, true);
    write_fill(sum, statement.type, 7);
    options.emplace_back("clear_accum=True");
  } else {
    sum = accumulates_in_place(id) ? value_name(statement.operands[2]) : copied(id, 2, true);
  }
  options.insert(options.begin(), {a, b, sum});
  lines_.add(fmt::format("T.gemm({})", joined(options)));
  if (!accumulates_in_place(id)) {
    write_copy(id, sum, value_name(id));
  }
}

}  // namespace kassay::generator
