// TileLang. A tile is a buffer, in shared memory unless its style is "fragment", and a scalar is an expression.
// What a reduction or a product leaves in a fragment has a layout of its own, so it goes to shared memory at once.
// Threads share every fragment evenly, unless its statement's style starts with "odd". TileLang refuses many of those.

#include <algorithm>

#include "harness/generator/emitters/emitters.h"
#include "harness/generator/emitters/writing.h"

namespace kassay::generator {
namespace {

constexpr std::int64_t kMostSharedBytes = 128 << 10;

const Spellings& tilelang_spellings() {
  static const Spellings kSpellings = with_common_spellings({{Builtin::kAbs, "T.abs({0})"},
                                                             {Builtin::kMin, "T.min({0}, {1})"},
                                                             {Builtin::kMax, "T.max({0}, {1})"},
                                                             {Builtin::kFma, "{0} * {1} + {2}"},
                                                             {Builtin::kClamp, "T.clamp({0}, {1}, {2})"},
                                                             {Builtin::kDiv, "T.truncdiv({0}, {1})"},
                                                             {Builtin::kRem, "T.truncmod({0}, {1})"},
                                                             {Builtin::kFloorDiv, "{0} // {1}"},
                                                             {Builtin::kFloorMod, "{0} % {1}"},
                                                             {Builtin::kSelect, "T.if_then_else({0}, {1}, {2})"},
                                                             {Builtin::kPopcount, "T.popcount({0})"}});
  return kSpellings;
}

std::string tilelang_number(Integer number, DType dtype) {
  require(number > lowest_of(DType::kI64) && number <= highest_of(DType::kI64), "TileLang takes no such number");
  return fmt::format("T.{}({})", info_of(dtype).long_name, python_number(number, dtype));
}

class TileLangWriter {
 public:
  explicit TileLangWriter(const Program& program) : program_(program) {}

  std::string write() {
    Words parameters;
    for (int id = 0; id < program_.size(); ++id) {
      const Statement& statement = program_[id];
      if (statement.kind == Kind::kArgument) {
        parameters.push_back(parameter_name(program_, id) + ": T.int32");
      } else if (is_parameter(statement)) {
        parameters.push_back(
            fmt::format("{}: T.Tensor({}, \"{}\")", parameter_name(program_, id),
                        python_tuple(statement.memory ? statement.memory->shape : statement.type.shape),
                        info_of(statement.type.dtype).long_name));
      }
      write_statement(id);
    }
    return fmt::format(R"(import tilelang.language as T


def kernel():
    @T.prim_func
    def main({}):
        with T.Kernel(1, threads={}):
{}{}
    return main
)",
                       joined(parameters), number_setting(program_, "threads"), buffers_.text(), lines_.text());
  }

 private:
  [[nodiscard]] bool is_fragment(int id) const { return program_[id].style == "fragment"; }

  // What needs no buffer: a scalar, or arithmetic on coordinates, which TileLang's simplifier should see whole.
  [[nodiscard]] bool is_inline(int id) const {
    const Statement& statement = program_[id];
    if (statement.type.rank() == 0 || statement.kind == Kind::kConstant) {
      return true;
    }
    const bool may_be =
        statement.kind == Kind::kIota || (statement.kind == Kind::kApply && statement.operands.size() < 3);
    return may_be && !is_fragment(id) &&
           std::ranges::all_of(statement.operands, [&](int one) { return is_inline(one); });
  }

  std::string allocate(const std::string& name, const Type& type, bool as_fragment) {
    const std::int64_t threads = number_setting(program_, "threads");
    const std::int64_t count = element_count(type.shape);
    require(!as_fragment || is_odd_ || count % threads == 0 || threads % count == 0, "the threads share this unevenly");
    shared_bytes_ += as_fragment ? 0 : element_count(type.shape) * bytes_of(type.dtype);
    require(shared_bytes_ <= kMostSharedBytes, "too much shared memory");
    buffers_.add(fmt::format("{} = T.alloc_{}({}, \"{}\")", name, as_fragment ? "fragment" : "shared",
                             python_tuple(type.rank() == 0 ? Shape{1} : type.shape), info_of(type.dtype).long_name));
    return name;
  }

  // An operand's buffer, or a copy of it if that is of the other kind.
  std::string staged(int id, int place, bool as_fragment) {
    const int source = program_[id].operands[place];
    if (!is_inline(source) && is_fragment(source) == as_fragment) {
      return value_name(source);
    }
    return copied(id, place, as_fragment);
  }

  // An operand, as the later half of a larger buffer's rows.
  std::string in_slice(int id, int place) {
    const std::string source = staged(id, place, false);
    Type type = program_.operand(id, place).type;
    Words slices;
    for (const std::int64_t extent : type.shape) {
      slices.push_back(slices.empty() ? fmt::format("{}:{}", extent, 2 * extent) : fmt::format("0:{}", extent));
    }
    type.shape[0] *= 2;
    std::string slice = fmt::format("{}[{}]", allocate(fmt::format("v{}_whole", id), type, false), joined(slices));
    lines_.add(fmt::format("T.copy({}, {})", source, slice));
    return slice;
  }

  std::string copied(int id, int place, bool as_fragment) {
    const int source = program_[id].operands[place];
    std::string copy = allocate(fmt::format("v{}_{}", id, place), program_[source].type, as_fragment);
    if (program_[source].kind == Kind::kConstant) {
      lines_.add(fmt::format("T.fill({}, {})", copy, element(source, {})));
    } else if (is_inline(source)) {
      const Words indices = index_names(program_[source].type.rank());
      for_each_element(program_[source].type.shape,
                       fmt::format("{}[{}] = {}", copy, joined(indices), element(source, indices)));
    } else {
      lines_.add(fmt::format("T.copy({}, {})", value_name(source), copy));
    }
    return copy;
  }

  [[nodiscard]] std::string element(int id, const Words& indices) const {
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

  [[nodiscard]] Words operands(int id, const Words& indices) const {
    Words words;
    for (const int one : program_[id].operands) {
      words.push_back(element(one, indices));
    }
    return words;
  }

  [[nodiscard]] std::string expression(int id, const Words& indices) const {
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
        return statement.guarded ? or_fill(joined(bounds_checks(place, statement.memory->shape), " and "), read) : read;
      }
      case Kind::kFetch: {
        const std::string read = fmt::format("{}[{}]", parameter_name(program_, id), words[0]);
        return words.size() > 1 ? or_fill(words[1], read) : read;
      }
      case Kind::kApply:
        return spelled(tilelang_spellings(), statement.builtin, words);
      case Kind::kCast:
        return fmt::format("T.cast({}, \"{}\")", words[0], info_of(dtype).long_name);
      case Kind::kVariable:
        return words[0];
      default:
        throw Invalid("TileLang has no such statement");
    }
  }

  void for_each_element(const Shape& shape, const std::string& line, const std::string& condition = "") {
    lines_.open(fmt::format("for {} in T.Parallel({}):", joined(index_names(static_cast<int>(shape.size()))),
                            fmt::join(shape, ", ")));
    if (!condition.empty()) {
      lines_.open(fmt::format("if {}:", condition));
    }
    lines_.add(line);
    if (!condition.empty()) {
      lines_.close();
    }
    lines_.close();
  }

  void write_statement(int id) {
    const Statement& statement = program_[id];
    const Shape& shape = statement.type.shape;
    const Words indices = index_names(statement.type.rank());
    const Words words = statement.kind >= Kind::kAssign ? operands(id, indices) : Words();
    is_odd_ = statement.style.starts_with("odd");
    switch (statement.kind) {
      case Kind::kAssign:
        return for_each_element(shape, fmt::format("{} = {}", words[0], words[1]));
      case Kind::kLoop:
        return lines_.open(fmt::format("for {} in {}:", value_name(id), loop(id, words)));
      case Kind::kIf:
        return lines_.open(fmt::format("if {}:", words[0]));
      case Kind::kElse:
        lines_.close();
        return lines_.open("else:");
      case Kind::kEnd:
        return lines_.close();
      case Kind::kStore:
        if (statement.style == "slice") {
          require(words.size() == 1, "a copy has no mask");
          return lines_.add(fmt::format("T.copy({}, {})", in_slice(id, 0), parameter_name(program_, id)));
        }
        if (statement.style == "copy") {
          require(!is_inline(statement.operands[0]), "a copy needs a buffer");
          return lines_.add(
              fmt::format("T.copy({}, {})", value_name(statement.operands[0]), parameter_name(program_, id)));
        }
        return for_each_element(shape,
                                fmt::format("{}[{}] = {}", parameter_name(program_, id), joined(indices), words[0]),
                                words.size() > 1 ? words[1] : "");
      case Kind::kAtomic:
        return write_atomic(id, words);
      default:
        return write_value(id, indices);
    }
  }

  [[nodiscard]] std::string loop(int id, const Words& bounds) const {
    const Statement& statement = program_[id];
    if (statement.style.empty()) {
      return fmt::format("T.serial({}, {})", joined(bounds), statement.step);
    }
    require(statement.step == 1, "only a serial loop has a step");
    if (statement.style == "pipelined") {
      return fmt::format("T.Pipelined({}, num_stages=2)", joined(bounds));
    }
    require(program_.operand(id, 0).kind == Kind::kConstant && program_.operand(id, 1).kind == Kind::kConstant,
            "an unrolled loop needs constant bounds");
    return fmt::format("T.unroll({})", joined(bounds));
  }

  void write_atomic(int id, const Words& words) {
    const Statement& statement = program_[id];
    const DType dtype = statement.type.dtype;
    const bool is_word = dtype == DType::kI32 || dtype == DType::kU32;
    const bool picks = statement.builtin == Builtin::kMax || statement.builtin == Builtin::kMin;
    require(statement.builtin == Builtin::kAdd ? is_word || is_float(dtype) : picks && is_word,
            "TileLang lacks this atomic");
    for_each_element(statement.type.shape, fmt::format("T.atomic_{}({}[{}], {})", info_of(statement.builtin).name,
                                                       parameter_name(program_, id), words[0], words[1]));
  }

  void write_value(int id, const Words& indices) {
    const Statement& statement = program_[id];
    if (is_inline(id) && statement.kind != Kind::kReduce) {
      require(statement.style.empty() && !element(id, indices).empty(), "a scalar has no buffer");
      return;
    }
    allocate(value_name(id), statement.type, is_fragment(id));
    std::string value;
    switch (statement.kind) {
      case Kind::kExpand:
      case Kind::kTranspose:
      case Kind::kReshape:
      case Kind::kFlip:
        value = fmt::format("{}[{}]", staged(id, 0, false), joined(source_indices(program_, id, indices, "//")));
        break;
      case Kind::kGather: {
        Words from = indices;
        from[statement.axis] = element(statement.operands[1], indices);
        value = fmt::format("{}[{}]", staged(id, 0, false), joined(from));
        break;
      }
      case Kind::kReduce:
        return write_reduction(id);
      case Kind::kScan:
        return write_scan(id);
      case Kind::kDot:
        return write_product(id);
      default:
        if (statement.style == "copy") {
          return write_copy(id);
        }
        value = expression(id, indices);
    }
    for_each_element(statement.type.shape, fmt::format("{} = {}", element(id, indices), value));
  }

  void write_copy(int id) {
    const Statement& statement = program_[id];
    require(statement.step == 1 && statement.number == 0, "a copy is dense, and fills with zeros");
    Words offsets = operands(id, {});
    offsets.resize(statement.type.rank(), "0");
    Words slices;
    for (int axis = 0; axis < statement.type.rank(); ++axis) {
      // TileLang guards a tail, but takes an index that is a constant on trust.
      const bool is_known = !statement.operands.empty() && program_.operand(id, axis).kind == Kind::kConstant;
      require(!is_known || program_.operand(id, axis).number < statement.memory->shape[axis], "it starts outside");
      slices.push_back(fmt::format("{0}:{0} + {1}", offsets[axis], statement.type.shape[axis]));
    }
    lines_.add(fmt::format("T.copy({}[{}], {})", parameter_name(program_, id), joined(slices), value_name(id)));
  }

  void write_reduction(int id) {
    static const Spellings kNames{{Builtin::kAdd, "sum"},       {Builtin::kMax, "max"},      {Builtin::kMin, "min"},
                                  {Builtin::kAnd, "bitand"},    {Builtin::kOr, "bitor"},     {Builtin::kXor, "bitxor"},
                                  {Builtin::kAbsMax, "absmax"}, {Builtin::kAbsSum, "abssum"}};
    const Statement& statement = program_[id];
    const auto threads = static_cast<std::uint64_t>(number_setting(program_, "threads"));
    const auto count = static_cast<std::uint64_t>(element_count(program_.operand(id, 0).type.shape));
    if (threads % 32 != 0) {
      require(statement.style == "odd_warp", "part of a warp is missing");
    } else {
      require(statement.style == (std::has_single_bit(count * threads) ? "" : "odd_extent"), "not this style");
    }
    const std::string source = staged(id, 0, true);
    const std::string result = allocate(value_name(id) + "_r", statement.type, true);
    lines_.add(fmt::format("T.reduce_{}({}, {}, dim={})", spelled(kNames, statement.builtin, {}), source, result,
                           statement.axis));
    lines_.add(fmt::format("T.copy({}, {})", result, value_name(id)));
  }

  void write_scan(int id) {
    static const Spellings kNames{{Builtin::kAdd, "cumsum"}};
    const Statement& statement = program_[id];
    require(std::has_single_bit(static_cast<unsigned>(number_setting(program_, "threads"))),
            "a scan needs a power of two of threads");
    const bool in_place = statement.style == "slice";
    const std::string source = in_place ? in_slice(id, 0) : staged(id, 0, false);
    lines_.add(fmt::format("T.{}({}, {}, dim={}{})", spelled(kNames, statement.builtin, {}), source,
                           in_place ? source : value_name(id), statement.axis,
                           statement.backwards ? ", reverse=True" : ""));
    if (in_place) {
      lines_.add(fmt::format("T.copy({}, {})", source, value_name(id)));
    }
  }

  void write_product(int id) {
    const Statement& statement = program_[id];
    const Type& left = program_.operand(id, 0).type;
    const Shape& shape = statement.type.shape;
    const auto warps = static_cast<unsigned>(number_setting(program_, "threads")) / 32;
    require(warps * 32 == static_cast<unsigned>(number_setting(program_, "threads")), "a product needs whole warps");
    require(shape[0] % 16 == 0 && shape[1] % 8 == 0 && left.shape[1] % (left.dtype == DType::kI8 ? 32 : 16) == 0 &&
                shape[0] / 16 * (shape[1] / 8) >= warps,
            "the warps cannot share this product");
    const bool is_even = std::has_single_bit(warps) && shape[0] / 16 * (shape[1] / 8) % warps == 0;
    if (shape[1] % 16 != 0) {
      require(statement.style == "odd_width", "half of a tile is missing");
    } else {
      require(is_even ? !is_odd_ : statement.style == "odd_warps", "not this style");
    }
    const Statement& right = program_.operand(id, 1);
    const bool transposes = right.kind == Kind::kTranspose && program_[right.operands[0]].kind == Kind::kLoad &&
                            !is_fragment(right.operands[0]);
    std::string a;
    if (statement.style == "slice") {
      a = in_slice(id, 0);
    } else {
      a = statement.style == "registers" ? copied(id, 0, true) : staged(id, 0, false);
    }
    const std::string b = transposes ? value_name(right.operands[0]) : staged(id, 1, false);
    const std::string sum = copied(id, 2, true);
    const bool has_policy = statement.style == "FullRow" || statement.style == "FullCol";
    lines_.add(fmt::format("T.gemm({}, {}, {}{}{})", a, b, sum, transposes ? ", transpose_B=True" : "",
                           has_policy ? ", policy=T.GemmWarpPolicy." + statement.style : ""));
    lines_.add(fmt::format("T.copy({}, {})", sum, value_name(id)));
  }

  const Program& program_;
  Lines buffers_{4, 3};
  Lines lines_{4, 3};
  std::int64_t shared_bytes_ = 0;
  bool is_odd_ = false;  // Of the statement that is being written.
};

std::string write_tilelang(const Program& program) { return TileLangWriter(program).write(); }

Json tilelang_keys(const Program& /*program*/) { return Json::object(); }

}  // namespace

Dialect tilelang_dialect() {
  using enum DType;
  return {.toolchain = "tilelang",
          .file = "kernel.py",
          .dtypes = {kBool, kI8, kU8, kI16, kI32, kI32, kI32, kU32, kI64, kF16, kF16, kBF16, kF32, kF32, kF64},
          .extents = {1, 2, 3, 4, 8, 16, 16, 24, 32, 32, 32, 48, 64, 64, 64, 128, 256},
          .matrix_functions = 8,
          .least_steps = 2,
          .most_steps = 6,
          .weights = {{"elementwise", 6},
                      {"casts", 2},
                      {"indices", 2},
                      {"memory", 3},
                      {"layouts", 2},
                      {"reductions", 5},
                      {"orders", 1},
                      {"dots", 3},
                      {"atomics", 2},
                      {"control", 3}},
          .settings = {{"threads", {"128", "32", "48", "64", "96", "128", "128", "256", "256"}}},
          .styles = {{Kind::kLoad, {"copy", "copy", "fragment"}},
                     {Kind::kStore, {"copy", "copy", "slice"}},
                     {Kind::kIota, {"fragment"}},
                     {Kind::kApply, {"fragment"}},
                     {Kind::kCast, {"fragment"}},
                     {Kind::kVariable, {"fragment"}},
                     {Kind::kReduce, {"odd_warp", "odd_extent", "", ""}},
                     {Kind::kScan, {"slice"}},
                     {Kind::kDot, {"FullRow", "FullCol", "registers", "slice", "odd_width", "odd_warps"}},
                     {Kind::kLoop, {"pipelined", "pipelined", "unrolled"}}},
          .write = write_tilelang,
          .keys = tilelang_keys,
          .refusals = {"no available layout found", "XOR-butterfly", "No valid warp partition", "Inconsistent layouts",
                       "LegalizeNegativeIndex: negative index", "Cannot lower a required shared-memory sync"},
          .internal_errors = "Compilation error:|detected in the compilation of|Cannot convert type",
          .shows_passes = true};
}

}  // namespace kassay::generator
