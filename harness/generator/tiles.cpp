#include "harness/generator/tiles.h"

#include <algorithm>

namespace kassay::generator {
namespace {

// A tile seen as [outer, extent, inner], round one axis.
struct AxisView {
  AxisView(const Shape& shape, int axis)
      : extent(shape[axis]), inner(dense_strides(shape)[axis]), outer(element_count(shape) / extent / inner) {}

  [[nodiscard]] std::int64_t at(std::int64_t before, std::int64_t along, std::int64_t after) const {
    return (before * extent + along) * inner + after;
  }

  std::int64_t extent;
  std::int64_t inner;
  std::int64_t outer;
};

// Leaves the partial results of a reduction or scan in `line`.
void accumulate(Builtin builtin, DType dtype, std::vector<Integer>& line) {
  if (builtin == Builtin::kAbsMax || builtin == Builtin::kAbsSum) {
    for (Integer& value : line) {
      value = apply(Builtin::kAbs, dtype, {value});
    }
    builtin = builtin == Builtin::kAbsMax ? Builtin::kMax : Builtin::kAdd;
  }
  Integer sizes = magnitude(line[0]);
  for (std::size_t i = 1; i < line.size(); ++i) {
    sizes += magnitude(line[i]);
    line[i] = apply(builtin, dtype, {line[i - 1], line[i]});
  }
  require(builtin != Builtin::kAdd || sums_exactly(sizes, dtype), "a sum depends on its order");
}

void work_on_line(const Statement& statement, DType dtype, std::vector<Integer>& line) {
  if (statement.kind == Kind::kSort) {
    std::ranges::sort(line);
  } else if (statement.builtin == Builtin::kArgMax) {
    line.back() = std::ranges::max_element(line) - line.begin();
  } else if (statement.builtin == Builtin::kArgMin) {
    line.back() = std::ranges::min_element(line) - line.begin();
  } else {
    if (statement.backwards) {
      std::ranges::reverse(line);
    }
    accumulate(statement.builtin, dtype, line);
  }
  if (statement.backwards) {
    std::ranges::reverse(line);
  }
}

}  // namespace

bool sums_exactly(Integer total, DType dtype) { return is_unsigned(dtype) || total <= exact_limit(dtype); }

Integer dot_operand_limit(DType dtype) { return exact_limit(dtype == DType::kF32 ? DType::kF16 : dtype); }

Tensor filled(const Shape& shape, Integer value) { return {shape, std::vector(element_count(shape), value)}; }

Tensor iota(const Shape& shape, int axis) {
  Tensor result = filled(shape, 0);
  const AxisView view(shape, axis);
  for (std::int64_t i = 0; i < std::ssize(result.values); ++i) {
    result.values[i] = i / view.inner % view.extent;
  }
  return result;
}

Tensor window(const Statement& load, const std::vector<Integer>& offsets) {
  require(std::ranges::min(offsets) >= 0, "a negative offset wraps in some languages");
  const Tensor& memory = *load.memory;
  const bool has_rows = load.type.rank() == 2;
  const std::int64_t width = load.type.shape.back();
  Tensor result = filled(load.type.shape, load.number);
  for (std::int64_t i = 0; i < std::ssize(result.values); ++i) {
    const Integer row = has_rows ? offsets[0] + i / width : 0;
    const Integer column = offsets.back() + Integer{i % width} * load.step;
    require(std::max(row, column) < kDotSumLimit / memory.shape.back(), "an address may overflow");
    if (column < memory.shape.back() && (!has_rows || row < memory.shape[0])) {
      result.values[i] = memory.values[static_cast<std::size_t>(row * memory.shape.back() + column)];
    } else {
      require(load.guarded, "a load is out of bounds");
    }
  }
  return result;
}

Tensor fetched(const Statement& fetch, const Tensor& indices, const Tensor* mask) {
  Tensor result = filled(indices.shape, fetch.number);
  for (std::size_t i = 0; i < result.values.size(); ++i) {
    if (mask == nullptr || mask->values[i] != 0) {
      const Integer index = indices.values[i];
      require(index >= 0 && index < std::ssize(fetch.memory->values), "a fetch is out of bounds");
      result.values[i] = fetch.memory->values[static_cast<std::size_t>(index)];
    }
  }
  return result;
}

Tensor rearranged(const Statement& statement, const Tensor& source, const Tensor* indices) {
  const Shape& shape = statement.type.shape;
  if (statement.kind == Kind::kReshape) {
    return {shape, source.values};
  }
  Tensor result = filled(shape, 0);
  const AxisView view(shape, statement.axis);
  for (std::int64_t i = 0; i < std::ssize(result.values); ++i) {
    const std::int64_t before = i / view.inner / view.extent;
    const std::int64_t along = i / view.inner % view.extent;
    const std::int64_t after = i % view.inner;
    std::int64_t from = before * view.inner + after;
    if (statement.kind == Kind::kFlip) {
      from = view.at(before, view.extent - 1 - along, after);
    } else if (statement.kind == Kind::kGather) {
      const AxisView table(source.shape, statement.axis);
      require(indices->values[i] >= 0 && indices->values[i] < table.extent, "a gather is out of bounds");
      from = table.at(before, static_cast<std::int64_t>(indices->values[i]), after);
    } else if (statement.kind == Kind::kTranspose) {
      const std::int64_t next_extent = shape[statement.axis + 1];
      const std::int64_t rest = view.inner / next_extent;
      from = ((before * next_extent + after / rest) * view.extent + along) * rest + after % rest;
    }
    result.values[i] = source.values[from];
  }
  return result;
}

Tensor along_lines(const Statement& statement, DType dtype, const Tensor& source) {
  Tensor result = filled(statement.type.shape, 0);
  const AxisView view(source.shape, statement.axis);
  std::vector<Integer> line(view.extent);
  for (std::int64_t number = 0; number < view.outer * view.inner; ++number) {
    const std::int64_t start = view.at(number / view.inner, 0, number % view.inner);
    for (std::int64_t along = 0; along < view.extent; ++along) {
      line[along] = source.values[start + along * view.inner];
    }
    work_on_line(statement, dtype, line);
    if (statement.kind == Kind::kReduce) {
      result.values[number] = line.back();
      continue;
    }
    for (std::int64_t along = 0; along < view.extent; ++along) {
      result.values[start + along * view.inner] = line[along];
    }
  }
  return result;
}

Tensor dot(DType dtype, const Tensor& a, const Tensor& b, const Tensor& start) {
  const auto narrowed = [](const Tensor& tensor, Integer limit) {
    std::vector<std::int64_t> values;
    for (const Integer value : tensor.values) {
      require(magnitude(value) <= limit, "a dot's operand is too large");
      values.push_back(static_cast<std::int64_t>(value));
    }
    return values;
  };
  const auto left = narrowed(a, std::min(dot_operand_limit(dtype), kDotSumLimit));
  const auto right = narrowed(b, std::min(dot_operand_limit(dtype), kDotSumLimit));
  const auto first = narrowed(start, kDotSumLimit);
  const std::int64_t depth = a.shape[1];
  const std::int64_t width = b.shape[1];
  Tensor result = start;
  for (std::int64_t i = 0; i < std::ssize(result.values); ++i) {
    const std::int64_t* row = &left[i / width * depth];
    const std::int64_t* column = &right[i % width];
    std::int64_t sum = first[i];
    std::int64_t sizes = std::abs(sum);
    for (std::int64_t k = 0; k < depth; ++k) {
      const std::int64_t term = row[k] * column[k * width];
      sum += term;
      sizes += std::abs(term);
    }
    require(sizes <= kDotSumLimit, "a dot depends on its order");
    result.values[i] = sum;
  }
  return result;
}

}  // namespace kassay::generator
