// Operations that make tensors, or only move their elements.
#include <fmt/format.h>

#include <numeric>

#include "references/operations/elementwise.h"

namespace kassay {
namespace {

Object list_of_integers(const Shape& values) {
  Object::List list;
  for (const auto value : values) {
    list.push_back({integer_constant(value)});
  }
  return {std::move(list)};
}

Object reshape_operation(const Call& call) {
  const ValuePtr x = call.tensor(0);
  Shape shape = call[1].integers();
  if (const auto open = std::ranges::find(shape, -1); open != shape.end()) {
    *open = 1;
    *open = x->size() / std::max<std::int64_t>(element_count(shape), 1);
  }
  return {reshape(x, shape)};
}

Object transpose_operation(const Call& call) {
  const ValuePtr x = call.tensor(0);
  std::vector<int> axes(x->rank());
  std::iota(axes.rbegin(), axes.rend(), 0);
  if (!call[1].is_none()) {
    axes = call.axes(1, x->rank());
  }
  if (std::ssize(axes) != x->rank()) {
    throw ExpressionError(fmt::format("transpose() needs all {} axes; swapaxes() takes two", x->rank()));
  }
  return {permute(x, axes)};
}

Object move_axes(const Call& call, bool swap) {
  const ValuePtr x = call.tensor(0);
  const int from = call.axis(1, x->rank());
  const int to = call.axis(2, x->rank());
  std::vector<int> axes(x->rank());
  std::iota(axes.begin(), axes.end(), 0);
  if (swap) {
    std::swap(axes[from], axes[to]);
  } else {
    axes.erase(axes.begin() + from);
    axes.insert(axes.begin() + to, from);
  }
  return {permute(x, axes)};
}

ValuePtr with_new_axis(const ValuePtr& x, int axis) {
  Shape shape = x->shape;
  shape.insert(shape.begin() + std::min(axis, x->rank()), 1);
  return reshape(x, shape);
}

Object squeeze_operation(const Call& call) {
  const ValuePtr x = call.tensor(0);
  const auto axes = call.axes(1, x->rank());
  Shape shape;
  for (int axis = 0; axis < x->rank(); ++axis) {
    if (std::ranges::count(axes, axis) == 0 || (call[1].is_none() && x->shape[axis] != 1)) {
      shape.push_back(x->shape[axis]);
    }
  }
  return {reshape(x, shape)};
}

Object flip_operation(const Call& call) {
  const ValuePtr x = call.tensor(0);
  Shape strides = dense_strides(x->shape);
  std::int64_t offset = 0;
  for (const int axis : call.axes(1, x->rank())) {
    offset += (x->shape[axis] - 1) * strides[axis];
    strides[axis] = -strides[axis];
  }
  return {restride(*x, x->shape, strides, offset)};
}

// One part with the dtype and flags that all can take.
ValuePtr common_kind(const std::vector<ValuePtr>& parts, Context& context) {
  Value kind;
  for (const auto& part : parts) {
    const ValuePtr empty = share(make_like(*part, {0}));
    Value joined = &part == parts.data() ? *empty : *with_common_type(share(kind), empty, context).first;
    if (&part != parts.data()) {
      joined.constant = kind.constant && part->constant;
      joined.placeholder = kind.placeholder || part->placeholder;
      joined.signed_zeros = kind.signed_zeros && part->signed_zeros;
    }
    kind = std::move(joined);
  }
  return share(std::move(kind));
}

ValuePtr concatenate(const std::vector<ValuePtr>& parts, int axis, Context& context) {
  Shape shape = parts[0]->shape;
  shape[axis] = 0;
  for (const auto& part : parts) {
    Shape others = part->shape;
    if (others.size() == shape.size()) {
      others[axis] = shape[axis] += part->shape[axis];
    }
    if (others != shape) {
      throw ExpressionError(
          fmt::format("cannot join the shapes {} and {}", to_text(parts[0]->shape), to_text(part->shape)));
    }
  }
  const ValuePtr kind = common_kind(parts, context);
  Value result = make_like(*kind, shape);
  if (result.placeholder) {
    return share(std::move(result));
  }
  result.errors.resize(result.size());
  const Shape strides = dense_strides(shape);
  std::int64_t offset = 0;
  for (const auto& given : parts) {
    const ValuePtr part = result.is_real() ? with_common_type(given, kind, context).first : given;
    for_each_position(part->shape, strides, offset, [&](std::int64_t i, std::int64_t position) {
      result.errors[position] = part->error(i);
      if (result.is_real()) {
        result.reals[position] = part->reals[i];
      } else {
        result.integers[position] = part->integers[i];
      }
    });
    offset += part->shape[axis] * strides[axis];
  }
  return share(std::move(result));
}

Object join_operation(const Call& call, bool along_new_axis) {
  const auto* list = call[0].get_if<Object::List>();
  if (list == nullptr || list->empty()) {
    throw ExpressionError("expected a list of tensors");
  }
  std::vector<ValuePtr> parts;
  const int axis = call.axis(1, list->front().tensor()->rank() + (along_new_axis ? 1 : 0));
  for (const auto& item : *list) {
    parts.push_back(along_new_axis ? with_new_axis(item.tensor(), axis) : item.tensor());
  }
  return {concatenate(parts, axis, call.context)};
}

// As NumPy's: one width, one (before, after), or one such pair for each axis.
Object pad_operation(const Call& call) {
  ValuePtr x = bulk_operand(call[0], call.context);
  const ValuePtr widths = broadcast_to(call.tensor(1), {x->rank(), 2});
  const ValuePtr filler = reshape(bulk_operand(call[2], call.context), {});
  const auto in_range = [](Integer width) { return width >= 0 && width <= kMostElements; };
  if (widths->placeholder || widths->is_real() || !std::ranges::all_of(widths->integers, in_range)) {
    throw ExpressionError("pad() needs widths that are whole numbers, not negative");
  }
  for (int axis = 0; axis < x->rank(); ++axis) {
    const auto margin = [&](int side) {
      Shape shape = x->shape;
      shape[axis] = static_cast<std::int64_t>(widths->integers[2 * axis + side]);
      return broadcast_to(filler, shape);
    };
    x = concatenate({margin(0), x, margin(1)}, axis, call.context);
  }
  return {x};
}

// Repeats each element along an axis, or the whole along each.
ValuePtr repeat_along(const ValuePtr& x, int axis, std::int64_t times, bool whole) {
  Shape shape = x->shape;
  Shape strides = dense_strides(shape);
  const int position = whole ? axis : axis + 1;
  shape.insert(shape.begin() + position, times);
  strides.insert(strides.begin() + position, 0);
  const ValuePtr repeated = restride(*x, shape, strides, 0);
  shape = x->shape;
  shape[axis] *= times;
  return reshape(repeated, shape);
}

Object repeat_operation(const Call& call) {
  const ValuePtr x = bulk_operand(call[0], call.context);
  return {call[2].is_none() ? repeat_along(reshape(x, {x->size()}), 0, call[1].integer(), false)
                            : repeat_along(x, call.axis(2, x->rank()), call[1].integer(), false)};
}

Object tile_operation(const Call& call) {
  ValuePtr x = bulk_operand(call[0], call.context);
  const Shape times = call[1].integers();
  while (x->rank() < std::ssize(times)) {
    x = with_new_axis(x, 0);
  }
  for (std::size_t i = 0; i < times.size(); ++i) {
    x = repeat_along(x, static_cast<int>(x->rank() - times.size() + i), times[i], true);
  }
  return {x};
}

Object arange_operation(const Call& call) {
  const std::int64_t start = call[1].is_none() ? 0 : call[0].integer();
  const std::int64_t stop = call[call[1].is_none() ? 0 : 1].integer();
  const std::int64_t step = call[2].integer();
  if (step == 0) {
    throw ExpressionError("arange() needs a step other than zero");
  }
  const std::int64_t count = (stop - start + step - (step > 0 ? 1 : -1)) / step;
  Value result = make_value({std::max<std::int64_t>(count, 0)}, DType::kI64, call.context.shapes_only);
  result.constant = true;
  for_each_index(std::ssize(result.integers), [&](std::int64_t i) { result.integers[i] = start + i * step; });
  return {share(std::move(result))};
}

Object stride_operation(const Call& call) {
  const auto found = call.context.strides.find(call[0].string());
  if (found == call.context.strides.end()) {
    throw ExpressionError(fmt::format("stride(): '{}' is not a tensor arg that is laid out by here", call[0].string()));
  }
  return {integer_constant(found->second[call.axis(1, static_cast<int>(found->second.size()))])};
}

void add_shape_operations(Library& library) {
  library.add("reshape|view(x, rest=...)", reshape_operation);
  library.define("flatten|ravel(x)", "reshape(x, -1)");
  library.add("transpose|permute(x, axes=None)", transpose_operation);
  library.add("swapaxes(x, axis1, axis2)", [](const Call& call) { return move_axes(call, true); });
  library.add("moveaxis(x, source, destination)", [](const Call& call) { return move_axes(call, false); });
  library.add("expand_dims|unsqueeze(x, axis)", [](const Call& call) {
    return Object{with_new_axis(call.tensor(0), call.axis(1, call.tensor(0)->rank() + 1))};
  });
  library.add("squeeze(x, axis=None)", squeeze_operation);
  library.add("flip(x, axis=None)", flip_operation);
  library.add("concatenate|concat|cat(parts, axis=0)", [](const Call& call) { return join_operation(call, false); });
  library.add("stack(parts, axis=0)", [](const Call& call) { return join_operation(call, true); });
  library.add("pad(x, pad_width, constant_values=0)", pad_operation);
  library.add("repeat(x, repeats, axis=None)", repeat_operation);
  library.add("tile(x, reps)", tile_operation);
  library.add("broadcast_to(x, shape)", [](const Call& call) {
    return Object{broadcast_to(bulk_operand(call[0], call.context), call[1].integers())};
  });
  library.define("roll(x, shift, axis=None)",
                 "reshape(roll(flatten(x), shift, 0), shape(x)) if axis == None else "
                 "take(x, (arange(shape(x)[axis]) - shift) % shape(x)[axis], axis)");
  library.define("tril(x, k=0)", "where(arange(shape(x)[-2])[:, None] + k >= arange(shape(x)[-1]), x, 0)");
  library.define("triu(x, k=0)", "where(arange(shape(x)[-2])[:, None] + k <= arange(shape(x)[-1]), x, 0)");

  library.add("arange(start, stop=None, step=1)", arange_operation);
  library.define("array|asarray(x, dtype=None)", "reshape(x, shape(x)) if dtype == None else cast(x, dtype)");
  library.define("full(shape, value, dtype=None)", "array(broadcast_to(value, shape), dtype)");
  library.define("zeros(shape, dtype=None)", "full(shape, 0, dtype)");
  library.define("ones(shape, dtype=None)", "full(shape, 1, dtype)");
  library.define("zeros_like(x)", "zeros(shape(x))");
  library.define("ones_like(x)", "ones(shape(x))");
  library.define("eye(n)", "where(arange(n)[:, None] == arange(n), 1, 0)");

  library.add("shape(x)", [](const Call& call) { return list_of_integers(call.tensor(0)->shape); });
  library.add("len(x)", [](const Call& call) {
    const auto* list = call[0].get_if<Object::List>();
    return Object{integer_constant(list != nullptr ? std::ssize(*list) : with_new_axis(call.tensor(0), 1)->shape[0])};
  });
  library.add("stride(arg, axis)", stride_operation);
  library.add("next_power_of_2(n)", [](const Call& call) {
    return Object{
        integer_constant(std::bit_ceil(static_cast<std::uint64_t>(std::max<std::int64_t>(call[0].integer(), 1))))};
  });
}

const OperationSet kShapeOperations(add_shape_operations);

}  // namespace
}  // namespace kassay
