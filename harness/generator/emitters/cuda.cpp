// CUDA, aimed at ptxas. One warp runs many small functions, and each of its threads holds one element of a tile.

#include "harness/generator/emitters/cpp_writer.h"
#include "harness/generator/emitters/emitters.h"

namespace kassay::generator {
namespace {

constexpr std::int64_t kLanes = 32;
const Words kLane{"int(threadIdx.x)"};

const Spellings& cuda_spellings() {
  static const Spellings kSpellings = cpp_spellings({
      {Builtin::kMulHigh, "sizeof({0}) == 4 ? __umulhi({0}, {1}) : __umul64hi({0}, {1})"},
      {Builtin::kPopcount, "sizeof({0}) == 4 ? __popc({0}) : __popcll({0})"},
      {Builtin::kLeadingZeros, "sizeof({0}) == 4 ? __clz({0}) : __clzll({0})"},
      {Builtin::kAddHalves, "__vadd2({0}, {1})"},
      {Builtin::kMaxSignedHalves, "__vmaxs2({0}, {1})"},
      {Builtin::kMinUnsignedHalves, "__vminu2({0}, {1})"},
      {Builtin::kAbsDiffBytes, "__vabsdiffu4({0}, {1})"},
  });
  return kSpellings;
}

// `sort` is empty, or such as "_xor".
std::string shuffled(std::string_view sort, DType dtype, const std::string& value, const std::string& lane) {
  return fmt::format("static_cast<{}>(__shfl{}_sync(~0U, {}, {}))", name_of(dtype), sort, value, lane);
}

class CudaWriter : public CppWriter {
 public:
  explicit CudaWriter(const Program& program) : CppWriter(program, cuda_spellings()) {}

 private:
  [[nodiscard]] std::string tile_element(int id, const Words& /*indices*/) const override { return value_name(id); }

  void declare(int id, const std::string& value) {
    lines_.add(fmt::format("{} {} = {};", name_of(program_[id].type.dtype), value_name(id), value));
  }

  void write_tile(int id) override {
    const Statement& statement = program_[id];
    const DType dtype = statement.type.dtype;
    require((statement.kind == Kind::kReduce ? program_.operand(id, 0) : statement).type.shape == Shape{kLanes},
            "a tile must be one warp wide");
    switch (statement.kind) {
      case Kind::kFlip:
        return declare(id, shuffled("_xor", dtype, operand(id, 0, kLane), "31"));
      case Kind::kGather:
        return declare(id, shuffled("", dtype, operand(id, 0, kLane), operand(id, 1, kLane)));
      case Kind::kReduce:
      case Kind::kScan:
        return write_across_lanes(id);
      case Kind::kAssign:
        return lines_.add(fmt::format("{} = {};", operand(id, 0, kLane), operand(id, 1, kLane)));
      case Kind::kStore:
        return lines_.add(store(id, kLane));
      case Kind::kAtomic:
        return write_atomic(id);
      default:
        return declare(id, statement.style.empty() ? expression(id, kLane) : intrinsic(id));
    }
  }

  [[nodiscard]] std::string intrinsic(int id) const {
    static const Spellings kWide{
        {Builtin::kMin, "min({0}, {1})"}, {Builtin::kMax, "max({0}, {1})"}, {Builtin::kAbs, "abs({0})"}};
    static const Spellings kNarrow{{Builtin::kMin, "__hmin({0}, {1})"},
                                   {Builtin::kMax, "__hmax({0}, {1})"},
                                   {Builtin::kAbs, "__habs({0})"},
                                   {Builtin::kFma, "__hfma({0}, {1}, {2})"}};
    Words operands;
    for (const int one : program_[id].operands) {
      operands.push_back(element(one, kLane));
    }
    return spelled(is_narrow_float(program_[id].type.dtype) ? kNarrow : kWide, program_[id].builtin, operands);
  }

  void write_across_lanes(int id) {
    const Statement& statement = program_[id];
    const DType dtype = statement.type.dtype;
    const std::string total = value_name(id);
    require(!finds_index(statement.builtin), "no search across lanes");
    declare(id, term(id, operand(id, 0, kLane)));
    std::string sort = "_xor";
    std::string condition;
    if (statement.kind == Kind::kScan) {
      sort = statement.backwards ? "_down" : "_up";
      condition = fmt::format(fmt::runtime(statement.backwards ? "if ({} + d < 32) " : "if ({} >= d) "), kLane[0]);
    }
    lines_.open("for (int d = 1; d < 32; d *= 2) {");
    lines_.add(fmt::format("const {} other = {};", name_of(dtype), shuffled(sort, dtype, total, "d")));
    lines_.add(fmt::format("{}{} = {};", condition, total, folded(id, total, "other")));
    lines_.close("}");
  }

  void write_atomic(int id) {
    static const Spellings kNames{{Builtin::kAdd, "Add"}, {Builtin::kMax, "Max"}, {Builtin::kMin, "Min"},
                                  {Builtin::kAnd, "And"}, {Builtin::kOr, "Or"},   {Builtin::kXor, "Xor"}};
    const Statement& statement = program_[id];
    const DType dtype = statement.type.dtype;
    const bool adds = statement.builtin == Builtin::kAdd;
    require(is_float(dtype) ? adds : bits_of(dtype) >= 32 && !(adds && dtype == DType::kI64), "CUDA lacks this atomic");
    lines_.add(fmt::format("atomic{}({} + {}, {});", kNames.at(statement.builtin), parameter_name(program_, id),
                           operand(id, 0, kLane), operand(id, 1, kLane)));
  }
};

std::string write_cuda(const Program& program) {
  return CudaWriter(program).write("extern \"C\" __global__", "__device__ __noinline__");
}

Json cuda_keys(const Program& program) {
  Json keys{{"grid", {1}}, {"block", {kLanes}}};
  if (const std::string& level = program.settings.at("ptxas"); level != "-O3") {
    keys["flags"] = {"-Xptxas=" + level};
  }
  return keys;
}

}  // namespace

Dialect cuda_dialect() {
  using enum DType;
  return {.toolchain = "cuda",
          .file = "kernel.cu",
          .dtypes = {kBool, kI8, kU8, kI16, kI16, kU16, kI32, kI32, kI32, kU32, kU32, kU32, kI64, kU64, kF16, kBF16,
                     kF32, kF64},
          .extents = {kLanes},
          .most_rank = 1,
          .functions = 24,
          .least_steps = 6,
          .most_steps = 16,
          .weights = {{"elementwise", 24},
                      {"casts", 6},
                      {"indices", 2},
                      {"memory", 1},
                      {"layouts", 1},
                      {"reductions", 1},
                      {"orders", 1},
                      {"atomics", 1},
                      {"control", 3},
                      {"recurrences", 3}},
          .settings = {{"ptxas", {"-O3", "-O3", "-O3", "-O2", "-O1"}}},
          .styles = {{Kind::kApply, {"intrinsic"}}, {Kind::kLoop, {"rolled", "unrolled"}}},
          .write = write_cuda,
          .keys = cuda_keys};
}

}  // namespace kassay::generator
