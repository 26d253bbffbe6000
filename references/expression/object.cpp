#include <fmt/format.h>

#include "references/expression/evaluate.h"
#include "references/expression/functions.h"
#include "references/suggest.h"

namespace kassay {
namespace {

std::string describe_kind(const Object& object) {
  if (object.is_none()) {
    return "null";
  }
  if (const auto* text = object.get_if<std::string>()) {
    return fmt::format("'{}'", *text);
  }
  const auto* value = object.get_if<ValuePtr>();
  if (value == nullptr) {
    return object.get_if<Object::List>() != nullptr ? "a list" : "a slice";
  }
  if ((*value)->rank() > 0) {
    return "a tensor of shape " + to_text((*value)->shape);
  }
  return (*value)->placeholder ? "a value that depends on the inputs" : fmt::format("{}", (*value)->number(0));
}

[[noreturn]] void wrong_kind(const Object& object, std::string_view wanted) {
  throw ExpressionError(fmt::format("expected {}, but found {}", wanted, describe_kind(object)));
}

const Value& scalar_of(const Object& object, std::string_view wanted) {
  const auto* value = object.get_if<ValuePtr>();
  if (value == nullptr || (*value)->rank() > 0 || (*value)->placeholder) {
    wrong_kind(object, wanted);
  }
  return **value;
}

}  // namespace

ValuePtr Object::tensor() const {
  if (const auto* value = get_if<ValuePtr>()) {
    return *value;
  }
  if (get_if<List>() == nullptr) {
    wrong_kind(*this, "a number or a tensor");
  }
  Context context;
  return Library::instance().call("stack", {*this}, {}, context).tensor();
}

std::int64_t Object::integer() const {
  const Value& value = scalar_of(*this, "a whole number");
  const double number = value.number(0);
  if (number != std::trunc(number)) {
    wrong_kind(*this, "a whole number");
  }
  // Small enough that adding or doubling such numbers cannot overflow.
  if (std::abs(number) > 0x1p60) {
    wrong_kind(*this, "a smaller number");
  }
  return value.is_real() ? static_cast<std::int64_t>(number) : static_cast<std::int64_t>(value.integers[0]);
}

double Object::number() const { return scalar_of(*this, "a number").number(0); }

bool Object::truth() const {
  if (const auto* text = get_if<std::string>()) {
    return !text->empty();
  }
  if (const auto* list = get_if<List>()) {
    return !list->empty();
  }
  return !is_none() && scalar_of(*this, "true or false").number(0) != 0;
}

const std::string& Object::string() const {
  const auto* text = get_if<std::string>();
  if (text == nullptr) {
    wrong_kind(*this, "a string");
  }
  return *text;
}

DType Object::dtype() const {
  const auto* text = get_if<std::string>();
  if (text == nullptr) {
    wrong_kind(*this, "a dtype");
  }
  if (const auto parsed = parse_tensor_dtype(*text)) {
    return *parsed;
  }
  std::vector<std::string> names;
  names.reserve(kDTypes.size());
  for (const auto& type : kDTypes) {
    names.emplace_back(type.name);
  }
  throw ExpressionError(unknown_name("dtype", *text, names));
}

Shape Object::integers() const {
  const auto* list = get_if<List>();
  if (list == nullptr) {
    return {integer()};
  }
  if (list->size() == 1 && list->front().get_if<List>() != nullptr) {
    return list->front().integers();
  }
  Shape values;
  for (const auto& item : *list) {
    values.push_back(item.integer());
  }
  return values;
}

}  // namespace kassay
