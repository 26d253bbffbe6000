#pragma once

#include <functional>
#include <optional>

#include "harness/generator/dialect.h"
#include "harness/generator/evaluate.h"
#include "harness/inputs/random.h"

namespace kassay::generator {

// How the matrix's programs read their inputs.
enum class Slice { kWhole, kShifted, kTail };

// Grows a program that is valid after every statement, and knows all of its values.
// One seed must give one program under every compiler, so no call may have two arguments that draw.
class Builder {
 public:
  Builder(const Dialect& dialect, Random random, std::map<std::string, std::string> settings);

  // From here on every new tile has this shape where it can, and every input this slice.
  void fix(const Shape& shape, Slice slice);

  [[nodiscard]] const Dialect& dialect() const { return dialect_; }
  [[nodiscard]] const Program& program() const { return program_; }
  [[nodiscard]] Type type(int id) const { return program_[id].type; }
  [[nodiscard]] Range range(int id) const { return known_[id].range; }
  [[nodiscard]] int depth() const;

  Random& random() { return random_; }
  bool one_in(int count) { return random_.one_in(count); }
  std::int64_t between(std::int64_t least, std::int64_t most) { return least + random_.below(most - least + 1); }
  template <typename T>
  T choose(const std::vector<T>& choices) {
    require(!choices.empty(), "nothing to choose from");
    return choices[random_.below(std::ssize(choices))];
  }

  // Gives its id. If the program would be invalid, it stays as it was, and this throws Invalid.
  int add(Statement statement);
  // The same, in one of the dialect's styles at times, and in an odd one if its size needs that.
  int add_styled(Statement statement);
  // Whether `action` threw no Invalid. If it did, all that it added is taken back.
  bool attempt(const std::function<void()>& action);

  // The values in scope, oldest first, but for constants.
  [[nodiscard]] std::vector<int> visible() const;
  [[nodiscard]] bool is_used(int id) const;

  // These draw: each favours what the program has made of late.
  DType some_dtype();
  std::int64_t some_extent();
  Shape some_shape(int least_rank = 1);
  int tile(DType dtype, int least_rank = 1);
  int tile_of(const Type& type, int other_than = -1);
  int scalar(DType dtype);
  // An i32 that is a constant or an argument.
  int count(Integer value);
  Integer some_number(DType dtype);
  std::shared_ptr<const Tensor> some_tensor(DType dtype, const Shape& shape, Integer limit = 0);
  // A new input, whose sizes are at most `limit` if that is given.
  int input(const Type& type, Integer limit = 0);

  int constant(const Type& type, Integer value);
  int applied(Builtin builtin, const std::vector<int>& operands);
  int with_number(Builtin builtin, int id, Integer number);
  int cast(int id, DType dtype);
  // A value made from `id`, of its type, whose sizes are at most `limit`.
  int bounded(int id, Integer limit);
  // The same, from 0 to `count` - 1.
  int within(int id, Integer count);

 private:
  void check();
  // A broadcast or reshape that would give the value this shape, if there is one.
  [[nodiscard]] std::optional<Statement> step_to_shape(int id, const Shape& shape) const;
  std::optional<int> recent(const std::function<bool(int id)>& fits);

  const Dialect& dialect_;
  Random random_;
  Program program_;
  std::vector<Known> known_;
  Shape extents_;  // A few for the whole program, so that its tiles fit each other.
  Shape fixed_shape_;
  Slice slice_ = Slice::kWhole;
};

}  // namespace kassay::generator
