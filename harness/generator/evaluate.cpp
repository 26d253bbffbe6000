#include "harness/generator/evaluate.h"

#include <algorithm>
#include <optional>

#include "harness/generator/tiles.h"

namespace kassay::generator {
namespace {

constexpr int kMostTrips = 64;

class Evaluator {
 public:
  explicit Evaluator(const Program& program)
      : program_(program), known_(program.size()), ends_(program.size()), elses_(program.size()) {
    const std::vector<int> blocks = enclosing_blocks(program);
    for (int id = 0; id < program.size(); ++id) {
      const Statement& statement = program[id];
      const bool starts_filled = is_output(statement) && statement.memory;
      known_[id].last = starts_filled ? *statement.memory : filled(statement.type.shape, 0);
      if (statement.kind == Kind::kEnd) {
        ends_[blocks[id]] = id;
      } else if (statement.kind == Kind::kElse) {
        elses_[blocks[id]] = id;
      }
    }
  }

  std::vector<Known> run() && {
    run_block(0, program_.size());
    return std::move(known_);
  }

 private:
  [[nodiscard]] const Tensor& operand(int id, int place) const { return known_[program_[id].operands[place]].last; }
  [[nodiscard]] const Tensor* optional_operand(int id, int place) const {
    return place < std::ssize(program_[id].operands) ? &operand(id, place) : nullptr;
  }

  void set(int id, Tensor tensor) {
    Known& known = known_[id];
    const auto [least, most] = std::ranges::minmax(tensor.values);
    known.range =
        known.ran ? Range{std::min(least, known.range.least), std::max(most, known.range.most)} : Range{least, most};
    known.ran = true;
    known.last = std::move(tensor);
  }

  void run_block(int first, int end) {
    for (int id = first; id < end; ++id) {
      const Statement& statement = program_[id];
      if (statement.kind == Kind::kLoop) {
        run_loop(id);
      } else if (statement.kind == Kind::kIf) {
        run_branch(id);
      } else if (statement.kind == Kind::kAssign) {
        set(statement.operands[0], operand(id, 1));
      } else {
        set(id, value_of(id));
      }
      if (opens_block(statement)) {
        id = ends_[id];
      }
    }
  }

  void run_loop(int id) {
    const std::int64_t step = program_[id].step;
    const Integer stop = operand(id, 1).values[0];
    int trips = 0;
    for (Integer counter = operand(id, 0).values[0]; step > 0 ? counter < stop : counter > stop;
         counter = apply(Builtin::kAdd, DType::kI32, {counter, step})) {
      require(++trips <= kMostTrips, "a loop is too long");
      set(id, filled({}, counter));
      run_block(id + 1, ends_[id]);
    }
  }

  void run_branch(int id) {
    if (operand(id, 0).values[0] != 0) {
      run_block(id + 1, elses_[id] > 0 ? elses_[id] : ends_[id]);
    } else if (elses_[id] > 0) {
      run_block(elses_[id] + 1, ends_[id]);
    }
  }

  [[nodiscard]] Tensor applied(int id) const {
    const Statement& statement = program_[id];
    const DType dtype = program_[statement.operands.back()].type.dtype;
    Tensor result = filled(statement.type.shape, 0);
    std::array<Integer, 3> values{};
    for (std::size_t i = 0; i < result.values.size(); ++i) {
      for (int place = 0; place < std::ssize(statement.operands); ++place) {
        const Tensor& tensor = operand(id, place);
        values[place] = tensor.values[tensor.shape.empty() ? 0 : i];
      }
      result.values[i] = statement.kind == Kind::kCast ? convert(values[0], dtype, statement.type.dtype)
                                                       : apply(statement.builtin, dtype, values);
    }
    return result;
  }

  [[nodiscard]] Tensor stored(int id) const {
    Tensor result = operand(id, 0);
    if (const Tensor* mask = optional_operand(id, 1)) {
      for (std::size_t i = 0; i < result.values.size(); ++i) {
        result.values[i] = mask->values[i] != 0 ? result.values[i] : program_[id].memory->values[i];
      }
    }
    return result;
  }

  // Where an atomic's `i`th element goes. Nothing if it is masked, or guarded and outside.
  [[nodiscard]] std::optional<Integer> atomic_index(int id, std::size_t i) const {
    const Statement& statement = program_[id];
    if (!is_dense_atomic(program_, id)) {
      return operand(id, 0).values[i];
    }
    const std::int64_t width = statement.type.shape.back();
    const std::int64_t pitch = statement.memory->shape.back();
    const Integer column = operand(id, 0).values[0] + i % width;
    require(column >= 0 && (column < pitch || statement.guarded), "an atomic is out of bounds");
    const Tensor* mask = optional_operand(id, 2);
    if (column >= pitch || (mask != nullptr && mask->values[i] == 0)) {
      return std::nullopt;
    }
    return Integer{i / width} * pitch + column;
  }

  // The additions may come in any order, so the sizes of the terms must fit together.
  Tensor combined(int id) {
    const Statement& statement = program_[id];
    Tensor result = known_[id].last;
    std::vector<Integer>& sizes = atomic_sizes_.try_emplace(id, result.values).first->second;
    for (std::size_t i = 0; i < operand(id, 1).values.size(); ++i) {
      const std::optional<Integer> index = atomic_index(id, i);
      if (!index) {
        continue;
      }
      const Integer term = operand(id, 1).values[i];
      require(*index >= 0 && *index < std::ssize(result.values), "an atomic is out of bounds");
      const auto place = static_cast<std::size_t>(*index);
      result.values[place] = apply(statement.builtin, statement.type.dtype, {result.values[place], term});
      sizes[place] = magnitude(sizes[place]) + magnitude(term);
      require(statement.builtin != Builtin::kAdd || sums_exactly(sizes[place], statement.type.dtype),
              "a sum depends on its order");
    }
    return result;
  }

  [[nodiscard]] Tensor folded(int id) const {
    const Statement& statement = program_[id];
    const DType dtype = program_.operand(id, 0).type.dtype;
    Tensor result = along_lines(statement, dtype, operand(id, 0));
    const Tensor* start = optional_operand(id, 1);
    if (start == nullptr) {
      return result;
    }
    const Integer sizes = known_[statement.operands[0]].range.size() * operand(id, 0).shape[statement.axis] +
                          known_[statement.operands[1]].range.size();
    require(statement.builtin != Builtin::kAdd || sums_exactly(sizes, dtype), "a sum depends on its order");
    for (std::size_t i = 0; i < result.values.size(); ++i) {
      result.values[i] = apply(statement.builtin, dtype, {result.values[i], start->values[i]});
    }
    return result;
  }

  Tensor value_of(int id) {
    const Statement& statement = program_[id];
    switch (statement.kind) {
      case Kind::kIota:
        return iota(statement.type.shape, statement.axis);
      case Kind::kLoad: {
        std::vector<Integer> offsets(statement.type.rank());
        for (int axis = 0; axis < std::ssize(statement.operands); ++axis) {
          offsets[axis] = operand(id, axis).values[0];
        }
        return window(statement, offsets);
      }
      case Kind::kFetch:
        return fetched(statement, operand(id, 0), optional_operand(id, 1));
      case Kind::kApply:
      case Kind::kCast:
        return applied(id);
      case Kind::kExpand:
      case Kind::kTranspose:
      case Kind::kReshape:
      case Kind::kFlip:
      case Kind::kGather:
        return rearranged(statement, operand(id, 0), optional_operand(id, 1));
      case Kind::kReduce:
      case Kind::kScan:
      case Kind::kSort:
        return folded(id);
      case Kind::kDot:
        return dot(program_.operand(id, 0).type.dtype, operand(id, 0), operand(id, 1), operand(id, 2));
      case Kind::kVariable:
        return operand(id, 0);
      case Kind::kStore:
        return stored(id);
      case Kind::kAtomic:
        return combined(id);
      default:
        return filled(statement.type.shape, statement.number);
    }
  }

  const Program& program_;
  std::vector<Known> known_;
  std::vector<int> ends_;   // By the statement that opens the block.
  std::vector<int> elses_;  // The same; 0 if it has none.
  std::map<int, std::vector<Integer>> atomic_sizes_;
};

}  // namespace

std::vector<Known> evaluate(const Program& program) { return Evaluator(program).run(); }

}  // namespace kassay::generator
