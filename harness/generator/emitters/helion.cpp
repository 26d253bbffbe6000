// Helion. Its config cuts the first axis into tiles, so nothing may reach across rows.

#include <algorithm>

#include "harness/generator/emitters/emitters.h"
#include "harness/generator/emitters/writing.h"

namespace kassay::generator {
namespace {

std::string torch_dtype(DType dtype) { return fmt::format("torch.{}", info_of(dtype).long_name); }

const Spellings& helion_spellings() {
  static const Spellings kSpellings =
      with_common_spellings({{Builtin::kAbs, "torch.abs({0})"},
                             {Builtin::kMin, "torch.minimum({0}, {1})"},
                             {Builtin::kMax, "torch.maximum({0}, {1})"},
                             {Builtin::kFma, "{0} * {1} + {2}"},
                             {Builtin::kClamp, "torch.clamp({0}, {1}, {2})"},
                             {Builtin::kDiv, "torch.div({0}, {1}, rounding_mode=\"trunc\")"},
                             {Builtin::kRem, "torch.fmod({0}, {1})"},
                             {Builtin::kFloorDiv, "{0} // {1}"},
                             {Builtin::kFloorMod, "{0} % {1}"},
                             {Builtin::kSelect, "torch.where({0}, {1}, {2})"}});
  return kSpellings;
}

std::int64_t helion_rows(const Program& program) {
  const auto is_tile = [](const Statement& statement) { return statement.type.rank() > 0; };
  const auto found = std::ranges::find_if(program.statements, is_tile);
  return found == program.statements.end() ? 1 : found->type.shape[0];
}

// With nothing that works along a row, the columns can be cut into tiles as well.
bool tiles_columns(const Program& program) {
  std::set<Shape> shapes;
  for (const Statement& statement : program.statements) {
    if (statement.kind >= Kind::kReduce && statement.kind <= Kind::kDot) {
      return false;
    }
    if (statement.type.rank() == 2) {
      shapes.insert(statement.type.shape);
    }
    if (statement.type.rank() == 1 && is_output(statement)) {
      return false;
    }
  }
  return shapes.size() == 1 && program.settings.at("columns") != "0";
}

// A config must name a loop for just those axes that Helion can reduce in one.
bool has_one_reduced_axis(const Program& program) {
  std::set<Shape> shapes;
  bool reduces = false;
  for (const Statement& statement : program.statements) {
    if (statement.kind == Kind::kScan || statement.kind == Kind::kDot || opens_block(statement)) {
      return false;
    }
    if (statement.type.rank() == 2) {
      shapes.insert(statement.type.shape);
    }
    reduces = reduces || statement.kind == Kind::kReduce;
  }
  return reduces && shapes.size() == 1 && shapes.begin()->back() > 16;
}

class HelionWriter {
 public:
  explicit HelionWriter(const Program& program)
      : program_(program), rows_(helion_rows(program)), columns_(tiles_columns(program) ? "columns" : ":") {}

  std::string write() {
    std::string extents = std::to_string(rows_);
    for (int id = 0; id < program_.size(); ++id) {
      if (program_[id].type.rank() == 2 && columns_ != ":") {
        extents = to_text(program_[id].type.shape);
      }
      write_statement(id);
    }
    return fmt::format(
        "import helion.language as hl\nimport torch\n\n\ndef kernel({}):\n    for {} in hl.tile({}):\n{}",
        joined(parameter_names(program_, 0, program_.size())), columns_ == ":" ? "rows" : "rows, columns", extents,
        lines_.text());
  }

 private:
  [[nodiscard]] bool is_whole_input(int id) const {
    return program_[id].kind == Kind::kLoad && construct_of(program_[id]).empty();
  }

  [[nodiscard]] std::string slices(int id, const std::string& rows = "rows") const {
    return program_[id].type.rank() == 1 ? rows : fmt::format("{}, {}", rows, columns_);
  }

  // The same as a list, in which a colon is no Python.
  [[nodiscard]] std::string slice_list(int id, const std::string& rows = "rows") const {
    const bool takes_whole_rows = program_[id].type.rank() == 2 && columns_ == ":";
    return fmt::format("[{}]", takes_whole_rows ? rows + ", slice(None)" : slices(id, rows));
  }

  // A scalar as a Python number. Helion gives those no dtype, so they only count and compare.
  [[nodiscard]] std::string number(int id) const {
    const Statement& statement = program_[id];
    if (statement.kind == Kind::kConstant) {
      return python_number(statement.number, statement.type.dtype);
    }
    if (statement.kind == Kind::kApply && compares(statement.builtin)) {
      return spelled(helion_spellings(), statement.builtin,
                     {number(statement.operands[0]), number(statement.operands[1])});
    }
    require(statement.kind == Kind::kArgument || statement.kind == Kind::kLoop, "not a plain number");
    return statement.kind == Kind::kLoop ? value_name(id) : parameter_name(program_, id);
  }

  [[nodiscard]] std::string value(int id) const {
    const Type& type = program_[id].type;
    if (type.rank() == 0) {
      require(type.dtype != DType::kBool || program_[id].kind == Kind::kConstant, "a condition is no tensor");
      return fmt::format("hl.full([], {}, dtype={})", number(id), torch_dtype(type.dtype));
    }
    require(type.shape[0] == rows_ && program_[id].kind != Kind::kConstant, "not a tile of the rows");
    return value_name(id);
  }

  // A column that has yet to be broadcast will not do.
  [[nodiscard]] std::string full_value(int id) const {
    require(!thin_.contains(id), "not yet broadcast");
    return value(id);
  }

  void write_statement(int id) {
    const Statement& statement = program_[id];
    const std::vector<int>& operands = statement.operands;
    switch (statement.kind) {
      case Kind::kAssign:
        return lines_.add(fmt::format("{} = {}", value(operands[0]), full_value(operands[1])));
      case Kind::kLoop:
        require(statement.step > 0, "a loop must count upwards");
        return lines_.open(fmt::format("for {} in range({}, {}, {}):", value_name(id), number(operands[0]),
                                       number(operands[1]), statement.step));
      case Kind::kIf:
        return lines_.open(fmt::format("if {}:", number(operands[0])));
      case Kind::kElse:
        lines_.close();
        return lines_.open("else:");
      case Kind::kEnd:
        return lines_.close();
      case Kind::kStore:
        if (operands.size() > 1) {
          return lines_.add(fmt::format("hl.store({}, {}, {}, extra_mask={})", parameter_name(program_, id),
                                        slice_list(id), full_value(operands[0]), full_value(operands[1])));
        }
        return lines_.add(
            fmt::format("{}[{}] = {}", parameter_name(program_, id), slices(id), full_value(operands[0])));
      case Kind::kAtomic:
        require(statement.type.rank() == 1 && bits_of(statement.type.dtype) >= 32, "Helion lacks this atomic");
        return lines_.add(fmt::format("hl.atomic_{}({}, [{}], {})", info_of(statement.builtin).name,
                                      parameter_name(program_, id), value(operands[0]), value(operands[1])));
      default:
        break;
    }
    if (statement.type.rank() == 0) {
      require(!number(id).empty(), "not a plain number");
    } else if (statement.kind != Kind::kConstant && !is_only_right_factor(id)) {
      lines_.add(fmt::format("{} = {}", value(id), expression(id)));
    }
  }

  // Such an input is read whole where the product is made. While a program grows, the product is yet to come.
  [[nodiscard]] bool is_only_right_factor(int id) const {
    for (const Statement& user : program_.statements) {
      for (std::size_t place = 0; place < user.operands.size(); ++place) {
        if (user.operands[place] == id && (user.kind != Kind::kDot || place != 1)) {
          return false;
        }
      }
    }
    return is_whole_input(id);
  }

  std::string expression(int id) {
    const Statement& statement = program_[id];
    const std::vector<int>& operands = statement.operands;
    const auto is_thin = [&](int operand) { return thin_.contains(operand) || program_[operand].type.rank() == 0; };
    const bool keeps_shape = statement.kind == Kind::kApply || statement.kind == Kind::kCast;
    if (statement.kind == Kind::kExpand || (statement.kind == Kind::kIota && statement.type.rank() == 2) ||
        (keeps_shape && std::ranges::all_of(operands, is_thin))) {
      thin_.insert(id);
    }
    switch (statement.kind) {
      case Kind::kIota:
        require(statement.axis == 0, "only rows have an index");
        return statement.type.rank() == 1 ? "rows.index.to(torch.int32)" : "rows.index.to(torch.int32)[:, None]";
      case Kind::kLoad:
        return load(id);
      case Kind::kFetch:
        if (operands.size() > 1) {
          require(statement.number == 0, "a mask fills with zeros");
          return fmt::format("hl.load({}, [{}], extra_mask={})", parameter_name(program_, id), full_value(operands[0]),
                             full_value(operands[1]));
        }
        return fmt::format("{}[{}]", parameter_name(program_, id), full_value(operands[0]));
      case Kind::kApply: {
        Words words;
        std::ranges::transform(operands, std::back_inserter(words), [&](int operand) { return value(operand); });
        return spelled(helion_spellings(), statement.builtin, words);
      }
      case Kind::kCast:
        return fmt::format("{}.to({})", value(operands[0]), torch_dtype(statement.type.dtype));
      case Kind::kExpand:
        require(statement.axis == 1 && program_.operand(id, 0).type.rank() == 1, "only columns can be added");
        return value(operands[0]) + "[:, None]";
      case Kind::kReduce:
      case Kind::kScan:
        return along_rows(id);
      case Kind::kDot:
        return product(id);
      case Kind::kVariable:
        return full_value(operands[0]);
      default:
        throw Invalid("Helion has no such statement");
    }
  }

  [[nodiscard]] std::string load(int id) const {
    const Statement& statement = program_[id];
    const Shape& whole = statement.memory->shape;
    const bool has_columns = statement.type.rank() == 2;
    require(statement.step == 1 && statement.number == 0, "a load is dense, and fills with zeros");
    require(!has_columns || (whole[1] == statement.type.shape[1] &&
                             (statement.operands.empty() || number(statement.operands[1]) == "0")),
            "a load takes whole rows");
    const std::string offset = statement.operands.empty() ? "0" : number(statement.operands[0]);
    const std::string rows = offset == "0" ? "rows" : "rows.index + " + offset;
    if (!statement.guarded) {
      return fmt::format("{}[{}]", parameter_name(program_, id), slices(id, rows));
    }
    return fmt::format("hl.load({}, {}, extra_mask=(rows.index + {} < {}){})", parameter_name(program_, id),
                       slice_list(id, rows), offset, whole[0], has_columns ? "[:, None]" : "");
  }

  [[nodiscard]] std::string along_rows(int id) const {
    static const Spellings kReductions{{Builtin::kAdd, "torch.sum({0}, 1)"},
                                       {Builtin::kMax, "torch.amax({0}, 1)"},
                                       {Builtin::kMin, "torch.amin({0}, 1)"},
                                       {Builtin::kArgMax, "torch.argmax({0}, 1)"},
                                       {Builtin::kArgMin, "torch.argmin({0}, 1)"}};
    static const Spellings kScans{{Builtin::kAdd, "hl.cumsum({0}, 1{1})"}};
    const Statement& statement = program_[id];
    require(statement.axis == 1, "nothing reaches across rows");
    const std::string call = spelled(statement.kind == Kind::kScan ? kScans : kReductions, statement.builtin,
                                     {full_value(statement.operands[0]), statement.backwards ? ", reverse=True" : ""});
    return fmt::format("{}.to({})", call, torch_dtype(statement.type.dtype));
  }

  [[nodiscard]] std::string product(int id) const {
    const Statement& statement = program_[id];
    const Statement& start = program_.operand(id, 2);
    require(is_whole_input(statement.operands[1]), "the right factor must be an input");
    const bool is_zero = start.kind == Kind::kConstant && start.number == 0;
    return fmt::format(
        "hl.dot({}, {}[:, :], {})", full_value(statement.operands[0]), parameter_name(program_, statement.operands[1]),
        is_zero ? "out_dtype=" + torch_dtype(statement.type.dtype) : "acc=" + full_value(statement.operands[2]));
  }

  const Program& program_;
  std::int64_t rows_;
  std::string columns_;
  std::set<int> thin_;
  Lines lines_{4, 2};
};

std::string write_helion(const Program& program) { return HelionWriter(program).write(); }

Json helion_keys(const Program& program) {
  Json config{{"block_sizes", {number_setting(program, "rows")}},
              {"num_warps", number_setting(program, "warps")},
              {"num_stages", number_setting(program, "stages")},
              {"indexing", program.settings.at("indexing")},
              {"pid_type", program.settings.at("launch")}};
  if (tiles_columns(program)) {
    config["block_sizes"].push_back(number_setting(program, "columns"));
    config["loop_orders"] = Json::array({program.settings.at("order") == "rows" ? Json{0, 1} : Json{1, 0}});
  }
  if (const int loop = number_setting(program, "reduction_loop"); loop > 0 && has_one_reduced_axis(program)) {
    config["reduction_loops"] = {loop};
  }
  return {{"params", config}, {"options", {{"static_shapes", program.settings.at("shapes") == "static"}}}};
}

}  // namespace

Dialect helion_dialect() {
  using enum DType;
  return {.toolchain = "helion",
          .file = "kernel.py",
          .dtypes = {kBool, kI8, kU8, kI16, kI32, kI32, kI32, kI64, kF16, kBF16, kF32, kF32},
          .extents = {1, 3, 8, 16, 24, 32, 37, 64},
          .tiles_rows = true,
          .rounds_casts = false,
          .inverts_booleans = true,
          .least_steps = 2,
          .most_steps = 7,
          .weights = {{"elementwise", 7},
                      {"casts", 2},
                      {"indices", 2},
                      {"memory", 3},
                      {"layouts", 1},
                      {"reductions", 5},
                      {"dots", 2},
                      {"atomics", 1},
                      {"control", 2}},
          .settings = {{"rows", {"16", "1", "2", "8", "32"}},
                       {"columns", {"0", "1", "8", "32"}},
                       {"order", {"rows", "columns"}},
                       {"reduction_loop", {"0", "8", "16"}},
                       {"warps", {"4", "1", "8"}},
                       {"stages", {"1", "3"}},
                       {"indexing", {"pointer", "pointer", "block_ptr", "tensor_descriptor"}},
                       {"launch", {"flat", "flat", "persistent_blocked", "persistent_interleaved"}},
                       {"shapes", {"static", "static", "dynamic"}}},
          .write = write_helion,
          .keys = helion_keys,
          .internal_errors =
              "CompilationError|InductorLoweringError|Pipeline failed while executing|failed to translate module|"
              "op failed to verify",
          .shows_passes = true};
}

}  // namespace kassay::generator
