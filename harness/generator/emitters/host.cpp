// Host C++. A tile is an array, and statements in a row that work element by element share their loops.

#include "harness/generator/emitters/cpp_writer.h"
#include "harness/generator/emitters/emitters.h"

namespace kassay::generator {
namespace {

const Spellings& host_spellings() {
  static const Spellings kSpellings = cpp_spellings({
      {Builtin::kMulHigh, "static_cast<unsigned __int128>({0}) * {1} >> 8 * sizeof({0})"},
      {Builtin::kPopcount, "__builtin_popcountll({0})"},
      {Builtin::kLeadingZeros, "{0} == 0 ? 8 * sizeof({0}) : __builtin_clzll({0}) - (64 - 8 * sizeof({0}))"},
  });
  return kSpellings;
}

class HostWriter : public CppWriter {
 public:
  explicit HostWriter(const Program& program) : CppWriter(program, host_spellings()) {}

 private:
  [[nodiscard]] std::string tile_element(int id, const Words& indices) const override {
    return fmt::format("{}[{}]", value_name(id), joined(indices, "]["));
  }

  void end_tiles() override {
    const Words indices = index_names(static_cast<int>(shape_.size()));
    for (std::size_t axis = 0; axis < shape_.size(); ++axis) {
      lines_.open(fmt::format("for (int {0} = 0; {0} < {1}; ++{0}) {{", indices[axis], shape_[axis]));
    }
    for (const std::string& line : body_) {
      lines_.add(line);
    }
    for (std::size_t axis = 0; axis < shape_.size(); ++axis) {
      lines_.close("}");
    }
    shape_.clear();
    body_.clear();
  }

  void write_tile(int id) override {
    const Statement& statement = program_[id];
    const bool reads_other_elements = statement.kind >= Kind::kExpand && statement.kind <= Kind::kDot;
    if (reads_other_elements || statement.type.shape != shape_) {
      end_tiles();
    }
    if (has_value(statement)) {
      const std::string extents = fmt::format("[{}]", fmt::join(statement.type.shape, "]["));
      lines_.add(fmt::format("{} {}{};", name_of(statement.type.dtype), value_name(id),
                             statement.type.rank() > 0 ? extents : ""));
    }
    shape_ = statement.type.shape;
    add_to_body(id, index_names(statement.type.rank()));
    // A later statement in the same loops could assign to what this one has yet to read.
    if (reads_other_elements) {
      end_tiles();
    }
  }

  void add_to_body(int id, const Words& indices) {
    const Statement& statement = program_[id];
    const auto set = [&](const std::string& target, const std::string& value) {
      body_.push_back(fmt::format("{} = {};", target, value));
    };
    switch (statement.kind) {
      case Kind::kExpand:
      case Kind::kTranspose:
      case Kind::kReshape:
      case Kind::kFlip:
        return set(element(id, indices), operand(id, 0, source_indices(program_, id, indices, "/")));
      case Kind::kGather: {
        Words from = indices;
        from[statement.axis] = operand(id, 1, indices);
        return set(element(id, indices), operand(id, 0, from));
      }
      case Kind::kReduce:
        return add_reduction(id, indices);
      case Kind::kScan:
        return add_scan(id, indices);
      case Kind::kDot:
        set(element(id, indices), operand(id, 2, indices));
        return body_.push_back(fmt::format("for (int k = 0; k < {}; ++k) {} += {} * {};",
                                           program_.operand(id, 0).type.shape[1], element(id, indices),
                                           operand(id, 0, {"i", "k"}), operand(id, 1, {"k", "j"})));
      case Kind::kAssign:
        return set(operand(id, 0, indices), operand(id, 1, indices));
      case Kind::kStore:
        return body_.push_back(store(id, indices));
      case Kind::kAtomic: {
        const std::string target = fmt::format("{}[{}]", parameter_name(program_, id), operand(id, 0, indices));
        return set(target, folded(id, target, operand(id, 1, indices)));
      }
      default:
        return set(element(id, indices), expression(id, indices));
    }
  }

  void add_reduction(int id, const Words& indices) {
    const Statement& statement = program_[id];
    const auto source = [&](const std::string& along) {
      Words from = indices;
      from.insert(from.begin() + statement.axis, along);
      return term(id, operand(id, 0, from));
    };
    const std::string total = element(id, indices);
    const std::string loop =
        fmt::format("for (int k = 1; k < {}; ++k)", program_.operand(id, 0).type.shape[statement.axis]);
    if (finds_index(statement.builtin)) {
      body_.push_back(total + " = 0;");
      body_.push_back(fmt::format("{} if ({} {} {}) {} = k;", loop, source("k"),
                                  statement.builtin == Builtin::kArgMax ? '>' : '<', source(total), total));
    } else {
      body_.push_back(fmt::format("{} = {};", total, source("0")));
      body_.push_back(fmt::format("{} {} = {};", loop, total, folded(id, total, source("k"))));
    }
  }

  void add_scan(int id, const Words& indices) {
    const Statement& statement = program_[id];
    const std::string& turn = indices[statement.axis];
    const std::int64_t extent = statement.type.shape[statement.axis];
    Words here = indices;
    Words before = indices;
    before[statement.axis] = turn + " - 1";
    if (statement.backwards) {
      here[statement.axis] = fmt::format("{} - {}", extent - 1, turn);
      before[statement.axis] = fmt::format("{} - {}", extent, turn);
    }
    body_.push_back(fmt::format("{} = {} == 0 ? {} : {};", element(id, here), turn, operand(id, 0, here),
                                folded(id, element(id, before), operand(id, 0, here))));
  }

  Shape shape_;  // Of the loops that `body_` will be written in.
  Words body_;
};

std::string write_host(const Program& program) {
  return HostWriter(program).write("extern \"C\"", "[[gnu::noinline]] static");
}

Json host_keys(const Program& program) {
  Words flags;
  for (const auto& setting : program.settings) {
    if (!setting.second.empty()) {
      flags.push_back(setting.second);
    }
  }
  return {{"flags", flags}};
}

}  // namespace

Dialect host_dialect() {
  using enum DType;
  return {.toolchain = "host",
          .file = "kernel.cpp",
          .dtypes = {kBool, kI8, kU8, kI16, kU16, kI32, kI32, kU32, kU32, kI64, kU64, kF32, kF64},
          .extents = {1, 2, 3, 4, 7, 8, 16, 17, 32, 45},
          .most_elements = 1024,
          .functions = 4,
          .isolates_functions = true,
          .weights = {{"elementwise", 14},
                      {"casts", 3},
                      {"indices", 2},
                      {"memory", 2},
                      {"layouts", 2},
                      {"reductions", 3},
                      {"orders", 1},
                      {"dots", 1},
                      {"atomics", 1},
                      {"control", 3},
                      {"recurrences", 1}},
          .settings = {{"level", {"-O2", "-O3", "-O3", "-Os", "-O1"}},
                       {"unrolling", {"", "", "-funroll-loops"}},
                       {"vectors", {"", "-march=native"}}},
          .write = write_host,
          .keys = host_keys};
}

}  // namespace kassay::generator
