#include "references/operations/elementwise.h"

namespace kassay {
namespace {

// Rounds to odd, so that rounding again to a narrower format gives what rounding once would have.
double sticky_double(Integer value) {
  const auto magnitude = static_cast<UnsignedInteger>(value < 0 ? -value : value);
  int dropped = 0;
  while (magnitude >> dropped >= UnsignedInteger{1} << 53U) {
    ++dropped;
  }
  const UnsignedInteger kept = magnitude >> dropped;
  const auto odd = static_cast<double>(kept << dropped == magnitude ? kept : kept | 1U);
  return std::ldexp(value < 0 ? -odd : odd, dropped);
}

void cast_to_real(const Value& source, Value& result, Context& context) {
  const Format& format = format_of(result.dtype);
  const SharedMaximum overflow;
  for_each_index(std::ssize(result.reals), [&](std::int64_t i) {
    Bounded x = bounded_at(source, i);
    if (!source.is_real() && format.digits < 53) {
      x.value = sticky_double(source.integers[i]);
    }
    const double y = format.round(x.value);
    const double below = format.round(x.value - x.error);
    const double above = format.round(x.value + x.error);
    double error = below == above || std::isnan(y) ? 0 : std::max(y - below, above - y);
    if (x.is_unknown() || (format.saturates && std::isnan(y))) {
      error = kInfinity;
    }
    if (std::isinf(below) || std::isinf(above)) {
      overflow.note(std::isfinite(x.reach()) ? std::log2(x.reach() / format.largest) : 0);
      // Conversions to fp8 may saturate or not.
      error = below == above && bytes_of(result.dtype) > 1 ? 0 : kInfinity;
    }
    const bool flushed = context.precision.flush && std::abs(x.value) < format_of(DType::kF32).smallest_normal();
    set_bounded(result, i, {y, error + (flushed && format.digits < 53 ? std::abs(y) : 0)});
  });
  context.note_overflow(overflow.value());
}

void cast_to_integer(const Value& source, DType dtype, Value& result, Context& context) {
  const Integer lowest = lowest_of(dtype);
  const Integer highest = highest_of(dtype);
  const SharedMaximum overflow;
  for_each_index(std::ssize(result.integers), [&](std::int64_t i) {
    const Bounded x = bounded_at(source, i);
    if (dtype == DType::kBool) {
      result.integers[i] = x.value != 0 ? 1 : 0;
      const bool may_be_either = x.error > 0 && std::abs(x.value) <= x.error;
      result.errors[i] = x.is_unknown() ? kInfinity : static_cast<double>(may_be_either);
      return;
    }
    if (!source.is_real() && x.error == 0) {
      result.integers[i] = wrap_to(source.integers[i], dtype);
      result.errors[i] = 0;
      return;
    }
    const double error = source.constant ? 0 : x.error;
    const Integer y = truncate_to_integer(x.value);
    const Integer below = truncate_to_integer(x.value - error);
    const Integer above = truncate_to_integer(x.value + error);
    const bool defined = std::isfinite(x.reach()) && below >= lowest && above <= highest;
    if (!defined && std::isfinite(x.reach())) {
      overflow.note(std::max(1.0, std::log2(x.reach() / static_cast<double>(highest))));
    }
    result.integers[i] = std::clamp(y, lowest, highest);
    result.errors[i] = defined ? static_cast<double>(std::max(y - below, above - y)) : kInfinity;
  });
  context.note_overflow(overflow.value());
}

Object rounded_operation(const Call& call) {
  const DType dtype = call[1].dtype();
  if (!is_float(dtype)) {
    throw ExpressionError("rounded() needs a float dtype; use cast() for integers");
  }
  const ValuePtr x = call.tensor(0);
  if (x->is_real() && always_fits(*x, format_of(dtype))) {
    return {x};
  }
  Value result = maybe_rounded(*x, format_of(dtype), 1, call.context);
  result.dtype = dtype == DType::kF64 ? dtype : DType::kF32;
  result.computed = true;
  return {share(std::move(result))};
}

// Each byte holds two values along the axis, the low nibble first.
Object unpack_int4_operation(const Call& call) {
  const ValuePtr packed = call.tensor(0);
  if (packed->dtype != DType::kI8 && packed->dtype != DType::kU8) {
    throw ExpressionError("unpack_int4() needs i8 or u8");
  }
  const int axis = call.axis(1, packed->rank());
  const Integer sign_bit = call[2].truth() ? 8 : 0;
  Shape shape = packed->shape;
  shape[axis] *= 2;
  Value result = make_like(*packed, shape);
  result.dtype = DType::kI8;
  const std::int64_t inner = dense_strides(shape)[axis];
  for_each_index(std::ssize(result.integers), [&](std::int64_t i) {
    const std::int64_t from = i / inner / 2 * inner + i % inner;
    const Integer nibble = packed->integers[from] >> (i / inner % 2 * 4) & 15;
    result.integers[i] = (nibble ^ sign_bit) - sign_bit;
    if (!result.errors.empty()) {
      result.errors[i] = packed->errors[from] > 0 ? kInfinity : 0;
    }
  });
  return {share(std::move(result))};
}

void add_casts(Library& library) {
  library.add("cast|astype|to(x, dtype)",
              [](const Call& call) { return Object{cast_to(call.tensor(0), call[1].dtype(), call.context)}; });
  library.add("rounded(x, dtype)", rounded_operation);
  library.add("unpack_int4(x, axis=0, signed=True)", unpack_int4_operation);
  library.add("sizeof(dtype)", [](const Call& call) {
    const DType dtype = call[0].dtype();
    return Object{is_packed(dtype) ? real_constant(0.5) : integer_constant(bytes_of(dtype))};
  });
}

const OperationSet kCasts(add_casts);

}  // namespace

ValuePtr cast_to(const ValuePtr& value, DType dtype, Context& context) {
  if (value->dtype == dtype && !value->computed && (dtype == DType::kBool || (is_float(dtype) && !value->constant))) {
    return value;
  }
  Value result = make_value(value->shape, dtype, value->placeholder);
  result.errors.resize(result.placeholder ? 0 : result.size());
  result.signed_zeros = value->signed_zeros;
  // Casts to these two are how settings get whole numbers and truths, which stay constants.
  result.constant = value->constant && (dtype == DType::kI64 || dtype == DType::kBool);
  if (is_float(dtype)) {
    cast_to_real(*value, result, context);
  } else {
    cast_to_integer(*value, dtype, result, context);
  }
  return share(std::move(result));
}

}  // namespace kassay
