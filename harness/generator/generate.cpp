#include "harness/generator/generate.h"

#include "harness/generator/edits.h"
#include "harness/generator/families/families.h"

namespace kassay::generator {
namespace {

using Settings = std::map<std::string, std::string>;

constexpr int kMostStores = 4;
constexpr int kTriesOfCell = 6;

// One construct on one dtype.
struct MatrixRow {
  const Construct* construct;
  DType dtype;
};

std::vector<MatrixRow> matrix_rows(const Dialect& dialect) {
  const std::set<DType> dtypes(dialect.dtypes.begin(), dialect.dtypes.end());
  std::vector<MatrixRow> rows;
  for (const Family& family : all_families()) {
    if (!family.in_matrix || !dialect.weights.contains(family.name)) {
      continue;
    }
    for (const Construct& construct : family.constructs) {
      for (const DType dtype : dtypes) {
        rows.push_back({&construct, dtype});
      }
    }
  }
  return rows;
}

// Every mix of a width, a height, a slice and the settings has a number.
class MatrixColumn {
 public:
  static std::int64_t count(const Dialect& dialect) {
    std::int64_t count = std::ssize(widths(dialect)) * std::ssize(heights(dialect)) * 3;
    for (const auto& setting : dialect.settings) {
      count *= std::ssize(setting.second);
    }
    return count;
  }

  MatrixColumn(const Dialect& dialect, std::int64_t number) : rest_(number) {
    shape = {next(widths(dialect))};
    if (const std::int64_t height = next(heights(dialect)); height > 0) {
      shape.insert(shape.begin(), height);
    }
    slice = next(std::vector{Slice::kWhole, Slice::kShifted, Slice::kTail});
    for (const auto& [name, values] : dialect.settings) {
      settings[name] = next(values);
    }
  }

  Shape shape;
  Slice slice = Slice::kWhole;
  Settings settings;

 private:
  static Shape widths(const Dialect& dialect) {
    const std::set distinct(dialect.extents.begin(), dialect.extents.end());
    return {distinct.begin(), distinct.end()};
  }
  // 0 stands for a single axis.
  static Shape heights(const Dialect& dialect) { return dialect.most_rank > 1 ? Shape{0, 4, 16, 64} : Shape{0}; }

  template <typename T>
  T next(const std::vector<T>& values) {
    return values[std::exchange(rest_, rest_ / std::ssize(values)) % std::ssize(values)];
  }

  std::int64_t rest_;
};

// Stores the latest values that nothing reads, and drops the rest.
std::optional<Program> finished(Builder& builder) {
  const std::vector<int> values = builder.visible();
  int stores = 0;
  for (auto id = values.rbegin(); id != values.rend() && stores < kMostStores; ++id) {
    const auto store = [&] {
      builder.add_styled({.kind = Kind::kStore, .type = builder.type(*id), .operands = {*id}});
    };
    if (!builder.is_used(*id) && builder.attempt(store)) {
      ++stores;
    }
  }
  return tidied(builder.dialect(), builder.program());
}

// Each lap meets every row once, and each row meets a column again only after all the others.
std::optional<Program> matrix_function(const Dialect& dialect, std::uint64_t seed, std::int64_t cell,
                                       const std::vector<MatrixRow>& rows, const Settings& fixed) {
  const std::int64_t row = Scatter(std::ssize(rows), seed)[cell % std::ssize(rows)];
  const Scatter columns(MatrixColumn::count(dialect), mixed(seed) + row);
  const std::int64_t lap = cell / std::ssize(rows);
  for (int tries = 0; tries < kTriesOfCell; ++tries) {
    // A column that the row cannot have gives way to one that is far from its turn.
    const MatrixColumn column(dialect, columns[lap + tries * MatrixColumn::count(dialect) / kTriesOfCell]);
    Builder builder(dialect, Random(mixed(seed + tries), cell), fixed.empty() ? column.settings : fixed);
    builder.fix(column.shape, column.slice);
    if (builder.attempt([&] { (*rows[row].construct)(builder, rows[row].dtype); })) {
      return finished(builder);
    }
  }
  return std::nullopt;
}

std::optional<Program> random_function(const Dialect& dialect, Random& random, const Settings& fixed) {
  Settings settings;
  for (const auto& [name, values] : dialect.settings) {
    settings[name] = values[random.below(std::ssize(values))];
  }
  Builder builder(dialect, Random(random.word(), 0), fixed.empty() ? settings : fixed);
  for (auto steps = builder.between(dialect.least_steps, dialect.most_steps); steps > 0; --steps) {
    add_random_step(builder);
  }
  return finished(builder);
}

// Unless the two together would be too much for a suite or for the dialect.
void append(const Dialect& dialect, std::optional<Program>& program, std::optional<Program> function) {
  if (!program || !function) {
    program = program ? program : function;
    return;
  }
  Program longer = *program;
  for (Statement& statement : function->statements) {
    for (int& operand : statement.operands) {
      operand += program->size();
    }
    longer.statements.push_back(std::move(statement));
  }
  try {
    require(std::ranges::count_if(longer.statements, is_parameter) <= kMostParameters, "too many parameters");
    dialect.write(longer);
    program = std::move(longer);
  } catch (const Invalid&) {  // NOLINT(bugprone-empty-catch)
    // The next function may be smaller.
  }
}

}  // namespace

std::optional<Program> generate(const Dialect& dialect, std::uint64_t seed, std::int64_t number) {
  std::optional<Program> program;
  const std::vector<MatrixRow> rows = matrix_rows(dialect);
  Random random(mixed(seed), number);
  const int functions = std::max(dialect.functions, is_in_matrix(number) ? dialect.matrix_functions : 1);
  for (int function = 0; function < functions; ++function) {
    const std::int64_t cell = number / kNumbersInGroup * functions + function;
    // The first function's settings hold for all.
    const Settings fixed = program ? program->settings : Settings();
    append(dialect, program,
           is_in_matrix(number) ? matrix_function(dialect, seed, cell, rows, fixed)
                                : random_function(dialect, random, fixed));
  }
  return program;
}

}  // namespace kassay::generator
