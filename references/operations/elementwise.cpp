#include "references/operations/elementwise.h"

namespace kassay {
namespace {

bool all_within(const Value& value, DType dtype) {
  return std::ranges::all_of(value.integers, [low = lowest_of(dtype), high = highest_of(dtype)](Integer element) {
    return element >= low && element <= high;
  });
}

DType signed_type_of(int bytes) {
  switch (bytes) {
    case 1:
      return DType::kI8;
    case 2:
      return DType::kI16;
    case 4:
      return DType::kI32;
    default:
      return DType::kI64;
  }
}

ValuePtr relabelled(const ValuePtr& value, DType dtype, bool computed) {
  if (value->dtype == dtype && value->computed == computed) {
    return value;
  }
  Value copy = *value;
  copy.dtype = dtype;
  copy.computed = computed;
  return share(std::move(copy));
}

}  // namespace

DType common_integer_type(const Value& a, const Value& b) {
  if (a.dtype == DType::kBool || b.dtype == DType::kBool) {
    const Value& other = a.dtype == DType::kBool ? b : a;
    return other.constant && other.dtype != DType::kBool && all_within(other, DType::kI32) ? DType::kI32 : other.dtype;
  }
  if (a.constant != b.constant) {
    const Value& typed = a.constant ? b : a;
    const Value& constant = a.constant ? a : b;
    if (all_within(constant, typed.dtype) || typed.dtype == DType::kU64) {
      return typed.dtype;
    }
    return all_within(constant, DType::kI32) && bytes_of(typed.dtype) < 4 ? DType::kI32 : DType::kI64;
  }
  if (is_unsigned(a.dtype) == is_unsigned(b.dtype)) {
    return bytes_of(a.dtype) >= bytes_of(b.dtype) ? a.dtype : b.dtype;
  }
  const auto signed_bytes = [](DType dtype) { return bytes_of(dtype) * (is_unsigned(dtype) ? 2 : 1); };
  return signed_type_of(std::max(signed_bytes(a.dtype), signed_bytes(b.dtype)));
}

DType arithmetic_type(DType dtype, const Precision& precision) {
  if (bytes_of(dtype) == 8) {
    return dtype;
  }
  if (precision.wide_integers) {
    return DType::kI64;
  }
  return bytes_of(dtype) == 4 ? dtype : DType::kI32;
}

std::pair<ValuePtr, ValuePtr> with_common_type(const ValuePtr& a, const ValuePtr& b, Context& context) {
  if (!a->is_real() && !b->is_real()) {
    const DType dtype = common_integer_type(*a, *b);
    return {relabelled(a, dtype, false), relabelled(b, dtype, false)};
  }
  if (a->dtype == b->dtype && a->computed == b->computed && a->constant == b->constant) {
    return {a, b};
  }
  const RealModel model(context, {a.get(), b.get()});
  const DType dtype = model.make_result({0}).dtype;
  return {relabelled(model.operand(a), dtype, true), relabelled(model.operand(b), dtype, true)};
}

Value make_integer_result(const Value& a, const Value& b, DType dtype) {
  Value result = make_value(broadcast_shapes(a.shape, b.shape), dtype, a.placeholder || b.placeholder);
  result.constant = a.constant && b.constant;
  result.errors.resize(a.errors.empty() && b.errors.empty() ? 0 : result.integers.size());
  return result;
}

void check_integer_range(const Value& value, Context& context) {
  if (value.integers.empty()) {
    return;
  }
  const auto [low, high] = std::ranges::minmax(value.integers);
  const double reach = std::max(-static_cast<double>(low), static_cast<double>(high));
  if (value.constant && reach > 0x1p100) {
    throw ExpressionError("an integer is too large");
  }
  if (!value.constant && (low < lowest_of(value.dtype) || high > highest_of(value.dtype))) {
    context.note_overflow(std::max(1.0, std::log2(reach / static_cast<double>(highest_of(value.dtype)))));
  }
}

ValuePtr bulk_operand(const Object& object, const Context& context) {
  const ValuePtr value = object.tensor();
  return context.shapes_only ? placeholder_for(*value) : value;
}

void note_undefined(const std::string& reason, bool constant, Context& context) {
  if (constant) {
    throw ExpressionError(reason);
  }
  context.undefined = reason;
}

}  // namespace kassay
