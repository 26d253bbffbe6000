#include "harness/generator/builder.h"

#include <algorithm>

#include "harness/generator/tiles.h"

namespace kassay::generator {
namespace {

constexpr int kTriesOfStyle = 3;

}  // namespace

Builder::Builder(const Dialect& dialect, Random random, std::map<std::string, std::string> settings)
    : dialect_(dialect), random_(random), program_{.settings = std::move(settings)} {
  while (extents_.size() < 3) {
    extents_.push_back(choose(dialect.extents));
  }
}

void Builder::fix(const Shape& shape, Slice slice) {
  fixed_shape_ = shape;
  extents_ = shape;
  slice_ = slice;
}

int Builder::depth() const {
  return static_cast<int>(std::ranges::count_if(program_.statements, opens_block) -
                          std::ranges::count(program_.statements, Kind::kEnd, &Statement::kind));
}

void Builder::check() {
  Program closed = program_;
  closed.statements.insert(closed.statements.end(), depth(), {.kind = Kind::kEnd});
  known_ = validate(dialect_, closed);
}

int Builder::add(Statement statement) {
  require(element_count(statement.type.shape) <= dialect_.most_elements, "a tile is too large");
  require(statement.type.rank() <= dialect_.most_rank, "a tile has too many axes");
  require(std::ranges::count(dialect_.dtypes, statement.type.dtype) > 0, "no such dtype");
  program_.statements.push_back(std::move(statement));
  try {
    check();
  } catch (const Invalid&) {
    program_.statements.pop_back();
    throw;
  }
  return program_.size() - 1;
}

int Builder::add_styled(Statement statement) {
  const auto styles = dialect_.styles.find(statement.kind);
  const auto add_as = [&](const std::string& style) {
    statement.style = style;
    return attempt([&] { add(statement); });
  };
  if (styles != dialect_.styles.end() && !one_in(dialect_.mostly_styled.contains(statement.kind) ? 4 : 2)) {
    for (int tries = 0; tries < kTriesOfStyle; ++tries) {
      if (add_as(choose(styles->second))) {
        return program_.size() - 1;
      }
    }
  }
  const bool may_be_odd = statement.kind == Kind::kReduce || statement.kind == Kind::kDot;
  require(add_as("") || (may_be_odd && std::ranges::any_of(dialect_.odd_styles, add_as)), "it fits in no style");
  return program_.size() - 1;
}

bool Builder::attempt(const std::function<void()>& action) {
  const int size = program_.size();
  try {
    action();
    return true;
  } catch (const Invalid&) {
    if (program_.size() > size) {
      program_.statements.resize(size);
      check();
    }
    return false;
  }
}

std::vector<int> Builder::visible() const {
  const std::vector<int> blocks = enclosing_blocks(program_);
  std::vector<int> ids;
  for (int id = 0; id < program_.size(); ++id) {
    const Statement& statement = program_[id];
    if (statement.kind == Kind::kElse || statement.kind == Kind::kEnd) {
      std::erase_if(ids, [&](int earlier) { return earlier >= blocks[id]; });
    } else if (has_value(statement) && statement.kind != Kind::kConstant) {
      ids.push_back(id);
    }
  }
  return ids;
}

bool Builder::is_used(int id) const {
  const std::vector<int> blocks = enclosing_blocks(program_);
  for (int user = id + 1; user < program_.size(); ++user) {
    // What a block leaves in a variable is new.
    const bool is_overwritten = program_[id].kind == Kind::kVariable && blocks[user] != blocks[id];
    if (!is_overwritten && std::ranges::count(program_[user].operands, id) > 0) {
      return true;
    }
  }
  return false;
}

int Builder::constant(const Type& type, Integer value) {
  require(convert(value, DType::kI64, type.dtype) == value, "a constant does not fit");
  return add({.kind = Kind::kConstant, .type = type, .number = value});
}

int Builder::applied(Builtin builtin, const std::vector<int>& operands) {
  Type result{compares(builtin) ? DType::kBool : type(operands.back()).dtype, {}};
  for (const int operand : operands) {
    if (type(operand).rank() > 0) {
      result.shape = type(operand).shape;
    }
  }
  return add_styled({.kind = Kind::kApply, .type = result, .operands = operands, .builtin = builtin});
}

int Builder::with_number(Builtin builtin, int id, Integer number) {
  return applied(builtin, {id, constant({type(id).dtype, {}}, number)});
}

int Builder::cast(int id, DType dtype) {
  if (type(id).dtype == dtype) {
    return id;
  }
  if (dtype == DType::kBool) {
    return with_number(Builtin::kGreater, id, range(id).least / 2 + range(id).most / 2);
  }
  if (is_float(dtype) || is_float(type(id).dtype)) {
    id = bounded(id, exact_limit(dtype));
  }
  if (is_float(type(id).dtype) && is_unsigned(dtype) && range(id).least < 0) {
    id = applied(Builtin::kAbs, {id});
  }
  return add_styled({.kind = Kind::kCast, .type = {dtype, type(id).shape}, .operands = {id}});
}

int Builder::bounded(int id, Integer limit) {
  if (range(id).size() <= limit) {
    return id;
  }
  require(limit >= 1, "nothing would be left of a value");
  const Type own = type(id);
  if (!is_float(own.dtype)) {
    return with_number(Builtin::kRem, id, std::min(limit + 1, highest_of(own.dtype)));
  }
  // A clamp would leave most elements at the limits.
  const DType whole = range(id).size() <= highest_of(DType::kI32) ? DType::kI32 : DType::kI64;
  const int remainder = bounded(cast(id, whole), std::min(limit, exact_limit(own.dtype)));
  return cast(remainder, own.dtype);
}

int Builder::within(int id, Integer count) {
  if (range(id).least >= 0 && range(id).most < count) {
    return id;
  }
  if (std::has_single_bit(static_cast<std::uint64_t>(count))) {
    return with_number(Builtin::kAnd, id, count - 1);
  }
  const int remainder = with_number(Builtin::kRem, id, count);
  return range(remainder).least < 0 ? applied(Builtin::kAbs, {remainder}) : remainder;
}

}  // namespace kassay::generator
