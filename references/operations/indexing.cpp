// Subscripts, gathers and scatters.
#include <fmt/format.h>

#include "references/operations/elementwise.h"
#include "references/operations/sums.h"

namespace kassay {
namespace {

struct SliceRange {
  std::int64_t start;
  std::int64_t step;
  std::int64_t count;
};

SliceRange resolve_slice(const Slice& slice, std::int64_t extent) {
  const std::int64_t step = slice.step.value_or(1);
  if (step == 0) {
    throw ExpressionError("a slice needs a step other than zero");
  }
  const std::int64_t first = step > 0 ? 0 : -1;
  const std::int64_t last = step > 0 ? extent : extent - 1;
  const auto position = [&](std::optional<std::int64_t> given, std::int64_t otherwise) {
    if (!given) {
      return otherwise;
    }
    return std::clamp(*given < 0 ? *given + extent : *given, first, last);
  };
  const std::int64_t start = position(slice.start, step > 0 ? first : last);
  const std::int64_t stop = position(slice.stop, step > 0 ? last : first);
  const std::int64_t count = std::max<std::int64_t>((stop - start + step - (step > 0 ? 1 : -1)) / step, 0);
  return {start, count > 1 ? step : 1, count};
}

// The flat positions that a subscript selects. Each index tensor adds its own share to them.
class Selection {
 public:
  Selection(const Value& source, Object::List indices, Context& context) : source_(source), context_(context) {
    fill_out(indices);
    const Shape dense = dense_strides(source.shape);
    int axis = 0;
    std::size_t last_tensor = 0;
    for (std::size_t i = 0; i < indices.size(); ++i) {
      if (indices[i].is_none()) {
        add_axis(1, 0);
        continue;
      }
      if (const auto* slice = indices[i].get_if<Slice>()) {
        const SliceRange range = resolve_slice(*slice, source.shape[axis]);
        offset_ += range.start * dense[axis];
        add_axis(range.count, range.step * dense[axis]);
      } else {
        // As in NumPy, index tensors that are apart put their axes first.
        if (tensors_.empty()) {
          insertion_ = std::ssize(shape_);
        } else if (last_tensor + 1 != i) {
          insertion_ = 0;
        }
        last_tensor = i;
        add_tensor(indices[i].tensor(), source.shape[axis], dense[axis]);
      }
      ++axis;
    }
    shape_.insert(shape_.begin() + insertion_, tensor_shape_.begin(), tensor_shape_.end());
    strides_.insert(strides_.begin() + insertion_, tensor_shape_.size(), 0);
  }

  [[nodiscard]] const Shape& shape() const { return shape_; }
  [[nodiscard]] bool is_placeholder() const { return placeholder_ || source_.placeholder; }

  // Elements whose index is in doubt are listed in `doubtful`.
  [[nodiscard]] Array<std::int64_t> positions(std::vector<std::int64_t>& doubtful) const {
    Array<std::int64_t> positions(element_count(shape_));
    for_each_position(shape_, strides_, offset_,
                      [&](std::int64_t i, std::int64_t position) { positions[i] = position; });
    const std::int64_t count = element_count(tensor_shape_);
    const std::int64_t inner =
        element_count(Shape(shape_.begin() + insertion_ + std::ssize(tensor_shape_), shape_.end()));
    for (const auto& tensor : tensors_) {
      const Stretched index(tensor.index, tensor_shape_);
      for (std::int64_t i = 0; i < std::ssize(positions); ++i) {
        const std::int64_t at = i / inner % count;
        const Integer wrapped = index.integer(at) + (index.integer(at) < 0 ? tensor.extent : 0);
        positions[i] += static_cast<std::int64_t>(std::clamp<Integer>(wrapped, 0, tensor.extent - 1)) * tensor.stride;
        if (index[at].error > 0) {
          doubtful.push_back(i);
        }
      }
    }
    return positions;
  }

 private:
  struct IndexTensor {
    ValuePtr index;
    std::int64_t extent;
    std::int64_t stride;
  };

  // Replaces the ellipsis, or the missing last indices, with whole slices.
  void fill_out(Object::List& indices) const {
    const auto is_ellipsis = [](const Object& index) { return index.get_if<Ellipsis>() != nullptr; };
    const auto ellipses = std::ranges::count_if(indices, is_ellipsis);
    const auto used = std::ssize(indices) - ellipses - std::ranges::count_if(indices, &Object::is_none);
    if (ellipses > 1 || used > source_.rank()) {
      throw ExpressionError(fmt::format("too many indices for the shape {}", to_text(source_.shape)));
    }
    auto gap = std::ranges::find_if(indices, is_ellipsis);
    indices.insert(gap == indices.end() ? gap : indices.erase(gap), source_.rank() - used, Object{Slice{}});
  }

  void add_axis(std::int64_t extent, std::int64_t stride) {
    shape_.push_back(extent);
    strides_.push_back(stride);
  }

  void add_tensor(const ValuePtr& index, std::int64_t extent, std::int64_t stride) {
    if (index->is_real() || index->dtype == DType::kBool) {
      throw ExpressionError("an index must be an integer; for a mask, use where() or the arg's `defined`");
    }
    if (extent == 0) {
      throw ExpressionError("cannot index an axis of size 0");
    }
    if (std::ranges::any_of(index->integers, [&](Integer i) { return i < -extent || i >= extent; })) {
      note_undefined(fmt::format("an index outside an axis of size {}", extent), index->constant, context_);
    }
    tensor_shape_ = broadcast_shapes(tensor_shape_, index->shape);
    placeholder_ = placeholder_ || index->placeholder;
    tensors_.push_back({index, extent, stride});
  }

  const Value& source_;
  Context& context_;
  Shape shape_;
  Shape strides_;
  std::int64_t offset_ = 0;
  std::vector<IndexTensor> tensors_;
  Shape tensor_shape_;
  std::ptrdiff_t insertion_ = 0;
  bool placeholder_ = false;
};

Object select_elements(const ValuePtr& x, const Object::List& indices, Context& context) {
  const Selection selection(*x, indices, context);
  if (selection.is_placeholder()) {
    return {share(make_like(*placeholder_for(*x), selection.shape()))};
  }
  std::vector<std::int64_t> doubtful;
  Value result = gather(*x, selection.shape(), selection.positions(doubtful));
  result.errors.resize(result.size(), 0);
  for (const auto i : doubtful) {
    result.errors[i] = kInfinity;
  }
  return {share(std::move(result))};
}

Object subscript_operation(const Call& call) {
  const auto* indices = call[1].get_if<Object::List>();
  if (indices == nullptr) {
    throw ExpressionError("expected a list of indices");
  }
  const auto* list = call[0].get_if<Object::List>();
  const auto* only = indices->size() == 1 ? indices->front().get_if<ValuePtr>() : nullptr;
  if (list == nullptr || only == nullptr || (*only)->rank() > 0) {
    return select_elements(call.tensor(0), *indices, call.context);
  }
  const std::int64_t index = indices->front().integer();
  if (index < -std::ssize(*list) || index >= std::ssize(*list)) {
    throw ExpressionError(fmt::format("index {} is outside a list of {}", index, list->size()));
  }
  return (*list)[index < 0 ? index + std::ssize(*list) : index];
}

// The subscript that applies `index` along one axis: to whole slices, or element by element if it has x's rank.
Object::List along_axis(const Value& x, const ValuePtr& index, int axis, bool by_element, Context& context) {
  Object::List indices(axis + 1, Object{Slice{}});
  if (by_element) {
    if (index->rank() != x.rank()) {
      throw ExpressionError(
          fmt::format("the index {} needs as many axes as {}", to_text(index->shape), to_text(x.shape)));
    }
    indices.clear();
    for (int other = 0; other < x.rank(); ++other) {
      Shape shape(x.rank(), 1);
      shape[other] = x.shape[other];
      indices.push_back({reshape(apply_function("arange", {integer_constant(shape[other])}, context), shape)});
    }
  }
  indices[axis] = {index};
  return indices;
}

Object take_operation(const Call& call, bool by_element) {
  const ValuePtr x = call[2].is_none() ? reshape(call.tensor(0), {call.tensor(0)->size()}) : call.tensor(0);
  const int axis = call[2].is_none() ? 0 : call.axis(2, x->rank());
  return select_elements(x, along_axis(*x, call.tensor(1), axis, by_element, call.context), call.context);
}

Value scatter_integers(const Value& base, const Value& values, const Array<std::int64_t>& positions, Context& context) {
  Value result = base;
  result.dtype = arithmetic_type(common_integer_type(base, values), context.precision);
  result.constant = false;
  result.errors.resize(result.size(), 0);
  for (std::int64_t i = 0; i < std::ssize(positions); ++i) {
    result.integers[positions[i]] += std::clamp(values.integers[i], -(Integer{1} << 90), Integer{1} << 90);
    result.errors[positions[i]] += values.error(i);
  }
  check_integer_range(result, context);
  return result;
}

Value scatter_reals(const ValuePtr& given_base, const ValuePtr& given_values, const Array<std::int64_t>& positions,
                    Context& context) {
  const RealModel model(context, {given_base.get(), given_values.get()});
  const ValuePtr base = model.operand(given_base);
  const ValuePtr values = model.operand(given_values);
  std::vector<RunningSum> sums(base->size());
  for (std::int64_t i = 0; i < std::ssize(sums); ++i) {
    sums[i].add(*base, i);
  }
  for (std::int64_t i = 0; i < std::ssize(positions); ++i) {
    sums[positions[i]].add(*values, i);
  }
  const auto a = exact_quantum(*base);
  const auto b = exact_quantum(*values);
  Value result =
      finish_sums(base->shape, sums, a && b ? std::min(a, b) : std::nullopt, SumModel(model, SumModel::Unit::kAtomic));
  result.constant = false;
  return result;
}

Object scatter_add_operation(const Call& call) {
  const ValuePtr base = bulk_operand(call[0], call.context);
  const ValuePtr index = call.tensor(1);
  const bool by_element = index->rank() == base->rank() && base->rank() > 1;
  const Selection selection(*base, along_axis(*base, index, call.axis(3, base->rank()), by_element, call.context),
                            call.context);
  const ValuePtr values = broadcast_to(bulk_operand(call[2], call.context), selection.shape());
  const bool reals = base->is_real() || values->is_real();
  if (selection.is_placeholder() || values->placeholder) {
    return {share(make_value(base->shape, reals ? DType::kF32 : common_integer_type(*base, *values), true))};
  }
  std::vector<std::int64_t> doubtful;
  const auto positions = selection.positions(doubtful);
  Value result = reals ? scatter_reals(base, values, positions, call.context)
                       : scatter_integers(*base, *values, positions, call.context);
  // A term whose index is in doubt may land in any element, or be missing from it.
  double stray = 0;
  for (const auto i : doubtful) {
    stray += std::isfinite(values->number(i)) ? bounded_at(*values, i).reach() : kInfinity;
  }
  for (double& error : result.errors) {
    error += stray;
  }
  return {share(std::move(result))};
}

void add_indexing(Library& library) {
  library.add("subscript(x, indices)", subscript_operation);
  library.add("take(x, indices, axis=None)", [](const Call& call) { return take_operation(call, false); });
  library.add("take_along_axis(x, indices, axis=-1)", [](const Call& call) { return take_operation(call, true); });
  library.define(
      "gather(x, indices, axis=0)",
      "take_along_axis(x, indices, axis) if len(shape(indices)) == len(shape(x)) else take(x, indices, axis)");
  library.add("scatter_add(base, indices, values, axis=0)", scatter_add_operation);
  library.define("bincount(x, weights=None, minlength=0)",
                 "scatter_add(zeros(minlength), x, 1 if weights == None else weights)");
}

const OperationSet kIndexing(add_indexing);

}  // namespace
}  // namespace kassay
