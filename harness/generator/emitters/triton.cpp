// Triton. A tile is a block tensor, in a grid of one program.

#include <numeric>

#include "harness/generator/emitters/emitters.h"
#include "harness/generator/emitters/writing.h"

namespace kassay::generator {
namespace {

// A thread's share of a tile is unrolled, so a compile's time grows with it.
constexpr std::int64_t kMostElementsOfWarp = 1024;

constexpr const char* kLargerFunction = R"(@triton.jit
def larger(a, b):
    return tl.where(a > b, a, b)


)";

constexpr const char* kDescriptorMemory = R"(def allocate(size, alignment, stream):
    import torch

    return torch.empty(size, dtype=torch.int8, device="cuda")


triton.set_allocator(allocate)


)";

std::string triton_dtype(DType dtype) {
  return dtype == DType::kBool ? "tl.int1" : fmt::format("tl.{}", info_of(dtype).long_name);
}

std::string along_axis(const Shape& shape, int axis) {
  const std::string range = fmt::format("tl.arange(0, {})", shape[axis]);
  Words slices(shape.size(), "None");
  slices[axis] = ":";
  return shape.size() == 1 ? range : fmt::format("{}[{}]", range, joined(slices));
}

Words triton_coordinates(const Shape& shape) {
  Words indices;
  for (int axis = 0; axis < std::ssize(shape); ++axis) {
    indices.push_back(along_axis(shape, axis));
  }
  return indices;
}

bool has_style(const Program& program, std::string_view style) {
  return std::ranges::count(program.statements, style, &Statement::style) > 0;
}

class TritonWriter {
 public:
  explicit TritonWriter(const Program& program) : program_(program) {}

  std::string write() {
    lines_.open(fmt::format("def kernel({}):", joined(parameter_names(program_, 0, program_.size()))));
    for (int id = 0; id < program_.size(); ++id) {
      for (const std::int64_t extent : program_[id].type.shape) {
        require(std::has_single_bit(static_cast<std::uint64_t>(extent)), "an extent must be a power of two");
      }
      require(element_count(program_[id].type.shape) <= kMostElementsOfWarp * number_setting(program_, "warps"),
              "a warp has too much to do");
      write_statement(id);
    }
    return fmt::format("import triton\nimport triton.language as tl\n\n\n{}@triton.jit\n{}", fmt::join(helpers_, ""),
                       lines_.text());
  }

 private:
  // A plain number takes the dtype of the tensor that it meets.
  [[nodiscard]] std::string value(int id, bool as_number = false) const {
    const Statement& statement = program_[id];
    if (statement.kind == Kind::kArgument) {
      // An argument that equals 1 arrives as a constant.
      return as_number ? parameter_name(program_, id)
                       : fmt::format("tl.cast({}, tl.int32)", parameter_name(program_, id));
    }
    // The interpreter counts with a plain number.
    if (statement.kind == Kind::kLoop && !as_number) {
      return fmt::format("tl.cast({}, tl.int32)", value_name(id));
    }
    if (statement.kind != Kind::kConstant) {
      return value_name(id);
    }
    std::string number = python_number(statement.number, statement.type.dtype);
    if (as_number) {
      return number;
    }
    return fmt::format("tl.full({}, {}, {})", python_tuple(statement.type.shape), number,
                       triton_dtype(statement.type.dtype));
  }

  [[nodiscard]] Words operands(int id, bool as_numbers = false) const {
    Words words;
    for (const int one : program_[id].operands) {
      words.push_back(value(one, as_numbers));
    }
    return words;
  }

  void write_statement(int id) {
    const Statement& statement = program_[id];
    const Words words = operands(id);
    switch (statement.kind) {
      case Kind::kConstant:
      case Kind::kArgument:
        return;
      case Kind::kAssign:
        return lines_.add(fmt::format("{} = {}", words[0], words[1]));
      case Kind::kLoop:
        return write_loop(id);
      case Kind::kIf:
        return lines_.open(fmt::format("if {}:", words[0]));
      case Kind::kElse:
        lines_.close();
        return lines_.open("else:");
      case Kind::kEnd:
        if (const int opener = enclosing_blocks(program_)[id]; program_[opener].style == "while") {
          lines_.add(fmt::format("{} += {}", value_name(opener), program_[opener].step));
        }
        return lines_.close();
      case Kind::kStore:
        return lines_.add(store(id));
      case Kind::kAtomic:
        require(bits_of(statement.type.dtype) >= 32 ||
                    (is_float(statement.type.dtype) && statement.builtin == Builtin::kAdd),
                "Triton lacks this atomic");
        return lines_.add(fmt::format("tl.atomic_{}({} + {}, {})", info_of(statement.builtin).name,
                                      parameter_name(program_, id), words[0], words[1]));
      default:
        return lines_.add(fmt::format("{} = {}", value_name(id), expression(id, words)));
    }
  }

  void write_loop(int id) {
    static const std::map<std::string, std::string> kOptions{{"", ""},
                                                             {"pipelined", ", num_stages=3"},
                                                             {"unrolled", ", loop_unroll_factor=2"},
                                                             {"flattened", ", flatten=True"}};
    const Statement& statement = program_[id];
    if (statement.style == "while") {
      lines_.add(fmt::format("{} = {}", value_name(id), value(statement.operands[0])));
      return lines_.open(fmt::format("while {} {} {}:", value_name(id), statement.step > 0 ? '<' : '>',
                                     value(statement.operands[1], true)));
    }
    if (statement.style == "static") {
      require(program_.operand(id, 0).kind == Kind::kConstant && program_.operand(id, 1).kind == Kind::kConstant,
              "a static loop needs constant bounds");
      return lines_.open(fmt::format("for {} in tl.static_range({}, {}):", value_name(id), joined(operands(id, true)),
                                     statement.step));
    }
    lines_.open(fmt::format("for {} in tl.range({}, {}{}):", value_name(id), joined(operands(id, true)), statement.step,
                            kOptions.at(statement.style)));
  }

  std::string expression(int id, const Words& words) {
    const Statement& statement = program_[id];
    const std::string shape = python_tuple(statement.type.shape);
    switch (statement.kind) {
      case Kind::kIota: {
        const std::string range = along_axis(statement.type.shape, statement.axis);
        return statement.type.rank() == 1 ? range : fmt::format("tl.broadcast_to({}, {})", range, shape);
      }
      case Kind::kLoad:
        return load(id);
      case Kind::kFetch:
        return fmt::format("tl.load({} + {}{})", parameter_name(program_, id), words[0],
                           words.size() > 1 ? masking(statement, words[1]) : "");
      case Kind::kApply:
        return applied(id, words);
      case Kind::kCast:
        return fmt::format("{}.to({})", words[0], triton_dtype(statement.type.dtype));
      case Kind::kExpand:
        if (program_.operand(id, 0).type.rank() == statement.type.rank()) {
          require(statement.style.empty(), "only a new axis is joined");
          return fmt::format("tl.broadcast_to({}, {})", words[0], shape);
        }
        if (statement.style == "join") {
          require(statement.axis + 1 == statement.type.rank() && statement.type.shape.back() == 2, "not a pair");
          return fmt::format("tl.join({0}, {0})", words[0]);
        }
        return fmt::format("tl.broadcast_to(tl.expand_dims({}, {}), {})", words[0], statement.axis, shape);
      case Kind::kTranspose: {
        Shape order(statement.type.rank());
        std::iota(order.begin(), order.end(), 0);
        std::swap(order[statement.axis], order[statement.axis + 1]);
        return fmt::format("tl.permute({}, {})", words[0], python_tuple(order));
      }
      case Kind::kReshape:
        return fmt::format("tl.reshape({}, {})", words[0], shape);
      case Kind::kGather:
        return fmt::format("tl.gather({}, {}, {})", words[0], words[1], statement.axis);
      case Kind::kDot:
        return dot(id, words);
      case Kind::kVariable:
        return words[0];
      default:
        return along_line(id, words[0]);
    }
  }

  // Triton widens the operands of some functions.
  static std::string narrowed(const std::string& call, DType dtype) {
    return bits_of(dtype) >= 32 ? call : fmt::format("{}.to({})", call, triton_dtype(dtype));
  }

  std::string along_line(int id, const std::string& tile) {
    static const Spellings kReductions{
        {Builtin::kAdd, "tl.sum({0}, {1})"},       {Builtin::kMax, "tl.max({0}, {1})"},
        {Builtin::kMin, "tl.min({0}, {1})"},       {Builtin::kXor, "tl.xor_sum({0}, {1})"},
        {Builtin::kArgMax, "tl.argmax({0}, {1})"}, {Builtin::kArgMin, "tl.argmin({0}, {1})"}};
    static const Spellings kScans{{Builtin::kAdd, "tl.cumsum({0}, {1}{2})"},
                                  {Builtin::kMax, "tl.associative_scan({0}, {1}, larger{2})"}};
    const Statement& statement = program_[id];
    const DType dtype = statement.type.dtype;
    const std::string axis = std::to_string(statement.axis);
    if (statement.style == "halves") {
      return by_halves(id);
    }
    if (statement.kind == Kind::kReduce) {
      return narrowed(spelled(kReductions, statement.builtin, {tile, axis}), dtype);
    }
    if (statement.kind == Kind::kScan) {
      require(!has_style(program_, "cluster"), "Triton has no scan across a cluster");
      if (statement.builtin == Builtin::kMax) {
        helpers_.insert(kLargerFunction);
      }
      return narrowed(spelled(kScans, statement.builtin, {tile, axis, statement.backwards ? ", reverse=True" : ""}),
                      dtype);
    }
    // Both become networks of exchanges, which take long to compile.
    const std::int64_t extent = statement.type.shape[statement.axis];
    require(extent > 1 && extent <= 32 && element_count(statement.type.shape) <= 1024 && dtype != DType::kBool,
            "no sort or flip of this tile");
    if (statement.kind == Kind::kFlip) {
      return fmt::format("tl.flip({}, {})", tile, axis);
    }
    return fmt::format("tl.sort({}{})", tile, statement.backwards ? ", descending=True" : "");
  }

  // A reduction or flip that first splits the last axis into its even and odd elements.
  std::string by_halves(int id) {
    static const Spellings kReductions{{Builtin::kAdd, "tl.sum({0} + {1}, {2})"},
                                       {Builtin::kMax, "tl.max(tl.maximum({0}, {1}), {2})"},
                                       {Builtin::kXor, "tl.xor_sum({0} ^ {1}, {2})"}};
    const Statement& statement = program_[id];
    Shape pairs = program_.operand(id, 0).type.shape;
    require(statement.axis + 1 == std::ssize(pairs) && pairs.back() > 1, "only the last axis splits");
    pairs.back() /= 2;
    const std::int64_t half = pairs.back();
    pairs.push_back(2);
    const std::string even = value_name(id) + "_even";
    const std::string odd = value_name(id) + "_odd";
    lines_.add(fmt::format("{}, {} = tl.split(tl.reshape({}, {}))", even, odd, value(statement.operands[0]),
                           python_tuple(pairs)));
    if (statement.kind == Kind::kReduce) {
      return narrowed(spelled(kReductions, statement.builtin, {even, odd, std::to_string(statement.axis)}),
                      statement.type.dtype);
    }
    require(half <= 16 && statement.type.dtype != DType::kBool, "no flip of this tile");
    const auto flipped = [&](const std::string& part) {
      return half > 1 ? fmt::format("tl.flip({}, {})", part, statement.axis) : part;
    };
    return fmt::format("tl.interleave({}, {})", flipped(odd), flipped(even));
  }

  [[nodiscard]] std::string applied(int id, Words words) const {
    static const Spellings kSpellings = with_common_spellings({{Builtin::kAbs, "tl.abs({0})"},
                                                               {Builtin::kMin, "tl.minimum({0}, {1})"},
                                                               {Builtin::kMax, "tl.maximum({0}, {1})"},
                                                               {Builtin::kFma, "tl.fma({0}, {1}, {2})"},
                                                               {Builtin::kClamp, "tl.clamp({0}, {1}, {2})"},
                                                               {Builtin::kDiv, "{0} // {1}"},
                                                               {Builtin::kRem, "{0} % {1}"},
                                                               {Builtin::kSelect, "tl.where({0}, {1}, {2})"},
                                                               {Builtin::kMulHigh, "tl.umulhi({0}, {1})"}});
    const Statement& statement = program_[id];
    const DType dtype = program_[statement.operands.back()].type.dtype;
    require(statement.builtin != Builtin::kClamp || is_float(dtype), "Triton clamps only floats");
    // Comparisons and functions would give a plain number a dtype of its own.
    if (words.size() == 2 && dtype == DType::kI32 && program_.operand(id, 1).type.rank() == 0) {
      words[1] = value(statement.operands[1], true);
    }
    const std::string text = spelled(kSpellings, statement.builtin, words);
    return dtype == DType::kBF16 && text.starts_with("tl.") && text.ends_with(')') && !compares(statement.builtin)
               ? narrowed("(" + text + ")", dtype)
               : text;
  }

  [[nodiscard]] std::string dot(int id, const Words& words) const {
    const Statement& statement = program_[id];
    const Type& left = program_.operand(id, 0).type;
    require(std::ranges::min(statement.type.shape) >= 16 && left.shape[1] >= (left.dtype == DType::kI8 ? 32 : 16),
            "a dot is too small");
    std::string options = left.dtype == DType::kI8 ? ", out_dtype=tl.int32" : "";
    if (!statement.style.empty() && statement.style != "cluster") {
      require(left.dtype == DType::kF32 && element_count(statement.type.shape) * left.shape[1] <= 1 << 15,
              "only a small f32 dot has a choice of precision");
      options = fmt::format(", input_precision=\"{}\"", statement.style);
    }
    return fmt::format("tl.dot({}{})", joined(words), options);
  }

  static std::string masking(const Statement& statement, const std::string& mask) {
    return fmt::format(", mask={}, other={}", mask, python_number(statement.number, statement.type.dtype));
  }

  std::string descriptor(int id, const Shape& whole) {
    const Type& type = program_[id].type;
    const int bytes = bytes_of(type.dtype);
    require(type.rank() == 2 && type.dtype != DType::kBool && whole[1] * bytes % 16 == 0 &&
                type.shape[1] * bytes >= 16 && type.shape[0] >= 8,
            "no descriptor of this tensor");
    helpers_.insert(kDescriptorMemory);
    return fmt::format("tl.make_tensor_descriptor({}, {}, [{}, 1], {})", parameter_name(program_, id), to_text(whole),
                       whole[1], to_text(type.shape));
  }

  // Whether it is a multiple of `factor` by its form.
  [[nodiscard]] bool is_multiple(int id, int factor) const {
    const Statement& statement = program_[id];
    if (statement.kind == Kind::kApply && statement.builtin == Builtin::kMul) {
      return is_multiple(statement.operands[0], factor) || is_multiple(statement.operands[1], factor);
    }
    return statement.kind <= Kind::kArgument && statement.number % factor == 0;
  }

  std::string load(int id) {
    const Statement& statement = program_[id];
    const Shape& whole = statement.memory->shape;
    const Words offsets = operands(id, true);
    if (statement.style == "descriptor") {
      require(statement.step == 1 && statement.number == 0 &&
                  (offsets.empty() || is_multiple(statement.operands.back(), 16 / bytes_of(statement.type.dtype))),
              "a descriptor reads aligned rows, and fills with zeros");
      return fmt::format("{}.load([{}])", descriptor(id, whole), offsets.empty() ? "0, 0" : joined(offsets));
    }
    const Words place = window_indices(statement, triton_coordinates(statement.type.shape), offsets);
    return fmt::format("tl.load({} + {}{})", parameter_name(program_, id), flat_index(place, whole),
                       statement.guarded ? masking(statement, joined(bounds_checks(place, whole), " & ")) : "");
  }

  std::string store(int id) {
    const Statement& statement = program_[id];
    const Shape& shape = statement.type.shape;
    if (statement.style == "descriptor") {
      return fmt::format("{}.store([0, 0], {})", descriptor(id, shape), operands(id)[0]);
    }
    Words terms = triton_coordinates(shape);
    const Shape strides = dense_strides(shape);
    for (std::size_t axis = 0; axis + 1 < shape.size(); ++axis) {
      terms[axis] += fmt::format(" * {}", strides[axis]);
    }
    return fmt::format("tl.store({} + {}, {})", parameter_name(program_, id), joined(terms, " + "),
                       joined(operands(id)));
  }

  const Program& program_;
  Lines lines_{4};
  std::set<std::string> helpers_;
};

std::string write_triton(const Program& program) { return TritonWriter(program).write(); }

Json triton_keys(const Program& program) {
  Json params{{"num_warps", number_setting(program, "warps")}, {"num_stages", number_setting(program, "stages")}};
  // Only products and reductions decide how the blocks of a cluster share a tile.
  if (has_style(program, "cluster")) {
    params["num_ctas"] = 2;
  }
  return {{"grid", {1}}, {"params", params}};
}

bool is_plain_launch(const Program& program) {
  return !has_style(program, "descriptor") && !has_style(program, "cluster");
}

}  // namespace

Dialect triton_dialect() {
  using enum DType;
  return {
      .toolchain = "triton",
      .file = "kernel.py",
      .dtypes = {kBool, kI8, kU8, kI16, kU16, kI32, kI32, kI32, kU32, kI64, kU64, kF16, kF16, kBF16, kF32, kF32, kF64},
      .extents = {1, 2, 4, 8, 16, 16, 32, 32, 64, 64, 128},
      .most_rank = 3,
      .inverts_booleans = true,
      .least_steps = 2,
      .most_steps = 8,
      .weights = {{"elementwise", 5},
                  {"casts", 2},
                  {"indices", 2},
                  {"memory", 2},
                  {"layouts", 5},
                  {"reductions", 5},
                  {"orders", 2},
                  {"dots", 3},
                  {"atomics", 1},
                  {"control", 2},
                  {"recurrences", 2}},
      .settings = {{"warps", {"4", "1", "2", "4", "8"}}, {"stages", {"3", "1", "2"}}},
      .styles = {{Kind::kLoad, {"descriptor", "", ""}},
                 {Kind::kStore, {"descriptor", "", ""}},
                 {Kind::kExpand, {"join"}},
                 {Kind::kFlip, {"halves"}},
                 {Kind::kReduce, {"halves", "halves", "", "", "cluster"}},
                 {Kind::kDot, {"ieee", "tf32x3", "", "cluster"}},
                 {Kind::kLoop, {"pipelined", "unrolled", "unrolled", "static", "while"}}},
      .forms = {"flattened", "pipelined"},
      .write = write_triton,
      .keys = triton_keys,
      .can_replay = is_plain_launch,
      .internal_errors = "Pipeline failed while executing|PassManager::run failed|failed to translate module",
      .shows_passes = true};
}

}  // namespace kassay::generator
