#include "harness/generator/generate.h"

#include "harness/generator/edits.h"
#include "harness/generator/families/families.h"

namespace kassay::generator {
namespace {

using Settings = std::map<std::string, std::string>;

constexpr int kMostStores = 4;
constexpr int kTriesOfCell = 6;
constexpr int kTriesOfOddStyle = 60;
constexpr int kOneIsDoubtful = 5;  // Of the matrix's programs.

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
    const auto repeats = dialect.matrix_repeats.find(family.name);
    for (const Construct& construct : family.constructs) {
      for (const DType dtype : dtypes) {
        rows.insert(rows.end(), repeats == dialect.matrix_repeats.end() ? 1 : repeats->second, {&construct, dtype});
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
  static Shape heights(const Dialect& dialect) {
    if (dialect.most_rank == 1) {
      return {0};
    }
    Shape heights{0, 4, 16, 64};
    for (const std::int64_t odd : {3, 48}) {
      if (std::ranges::count(dialect.extents, odd) > 0) {
        heights.push_back(odd);
      }
    }
    return heights;
  }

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

// Few sizes call for any one odd style, so they are drawn until one does.
std::optional<Program> odd_function(const Dialect& dialect, Random& random, const std::string& style,
                                    const std::vector<MatrixRow>& rows, const Settings& fixed) {
  for (int tries = 0; tries < kTriesOfOddStyle; ++tries) {
    const MatrixRow& row = rows[random.below(std::ssize(rows))];
    const MatrixColumn column(dialect, random.below(MatrixColumn::count(dialect)));
    Builder builder(dialect, Random(random.word(), 0), fixed.empty() ? column.settings : fixed);
    builder.fix(column.shape, column.slice);
    if (builder.attempt([&] { (*row.construct)(builder, row.dtype); }) &&
        std::ranges::count(builder.program().statements, style, &Statement::style) > 0) {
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

void append(const Dialect& dialect, std::optional<Program>& program, const std::optional<Program>& function) {
  if (!program) {
    program = function;
  } else if (function && can_append(dialect, *program, *function)) {
    append_function(*program, *function);
  }
}

Settings settings_of(const std::optional<Program>& program) { return program ? program->settings : Settings(); }

// The first function's settings hold for all.
std::optional<Program> matrix_program(const Dialect& dialect, std::uint64_t seed, std::int64_t number) {
  const std::vector<MatrixRow> rows = matrix_rows(dialect);
  const int functions = std::max(dialect.functions, dialect.matrix_functions);
  std::optional<Program> program;
  for (int function = 0; function < functions; ++function) {
    append(dialect, program, matrix_function(dialect, seed, number * functions + function, rows, settings_of(program)));
  }
  return program;
}

std::optional<Program> doubtful_program(const Dialect& dialect, std::uint64_t seed, std::int64_t number) {
  const std::vector<MatrixRow> rows = matrix_rows(dialect);
  Random random(mixed(~seed), number);
  std::optional<Program> program;
  for (int function = 0; function < dialect.matrix_functions; ++function) {
    const std::string& style = dialect.odd_styles[(number + function) % dialect.odd_styles.size()];
    append(dialect, program, odd_function(dialect, random, style, rows, settings_of(program)));
  }
  return program;
}

}  // namespace

std::optional<Program> generate(const Dialect& dialect, std::uint64_t seed, std::int64_t number) {
  if (!is_in_matrix(dialect, number)) {
    Random random(mixed(seed), number);
    std::optional<Program> program;
    for (int function = 0; function < dialect.functions; ++function) {
      append(dialect, program, random_function(dialect, random, settings_of(program)));
    }
    return program;
  }
  const std::int64_t turn = number / kNumbersInGroup * dialect.matrix_numbers + number % kNumbersInGroup;
  if (!dialect.doubtful) {
    return matrix_program(dialect, seed, turn);
  }
  const std::int64_t doubtful_turns = (turn + 1) / kOneIsDoubtful;
  if ((turn + 1) % kOneIsDoubtful == 0) {
    return doubtful_program(*dialect.doubtful, seed, doubtful_turns);
  }
  return matrix_program(dialect, seed, turn - doubtful_turns);
}

}  // namespace kassay::generator
