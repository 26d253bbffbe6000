#include "harness/suite/formula.h"

#include <fmt/format.h>

#include "harness/support/text.h"
#include "references/expression/tokens.h"
#include "references/suggest.h"

namespace kassay {
namespace {

// Joining the items also mends `[cdiv(m, 64)]`, which YAML has split at the comma.
std::string expression_text(const YamlNode& node) {
  if (node.kind == YamlNode::Kind::kList) {
    std::string text;
    for (const auto& child : node.children) {
      text += (&child == node.children.data() ? "" : ", ") + expression_text(child);
    }
    return "[" + text + "]";
  }
  if (node.kind == YamlNode::Kind::kNull) {
    return "None";
  }
  const bool yaml_number = node.text().starts_with('.') || node.text().starts_with("-.");
  const Json value = yaml_number ? node.to_json() : Json();
  return value.is_number() ? fmt::format("{}", value.get<double>()) : node.text();
}

bool mentions_any(const std::string& text, const std::vector<std::string>& names) {
  try {
    return std::ranges::any_of(tokenise(text), [&](const Token& token) {
      return token.kind == Token::Kind::kWord && std::ranges::count(names, token.text) > 0;
    });
  } catch (const ExpressionError&) {
    return false;
  }
}

// Text that names an axis is meant as an expression, so a mistake in it is an error and not a literal.
bool is_meant_as_expression(const YamlNode& node, const std::vector<std::string>& axes, Setting::Words words) {
  if (mentions_any(node.scalar, axes)) {
    return true;
  }
  try {
    const Expression expression(node.scalar);
    if (std::ranges::all_of(expression.names(), is_builtin_name)) {
      return true;
    }
    const bool bare_word = !node.quoted && expression.root().kind == Node::Kind::kName;
    if (bare_word && (words == Setting::Words::kMistakes || nearest_name(node.scalar, axes))) {
      node.place.fail(unknown_name("name", node.scalar, axes) + " (put quotes round a word that is meant as text)");
    }
  } catch (const ExpressionError&) {
    return false;
  }
  return false;
}

}  // namespace

Object to_object(const Json& json) {
  if (json.is_array()) {
    Object::List items;
    std::transform(json.begin(), json.end(), std::back_inserter(items), to_object);
    return {std::move(items)};
  }
  if (json.is_number_integer()) {
    return {
        integer_constant(json.is_number_unsigned() ? Integer{json.get<std::uint64_t>()} : json.get<std::int64_t>())};
  }
  if (json.is_number() || json.is_boolean()) {
    return {json.is_boolean() ? bool_constant(json.get<bool>()) : real_constant(json.get<double>())};
  }
  return json.is_null() ? Object{} : Object{plain_text(json)};
}

Json from_object(const Object& object) {
  if (const auto* list = object.get_if<Object::List>()) {
    Json items = Json::array();
    std::ranges::transform(*list, std::back_inserter(items), from_object);
    return items;
  }
  if (object.is_none() || object.get_if<std::string>() != nullptr) {
    return object.is_none() ? Json() : Json(object.string());
  }
  const double number = object.number();
  const Value& value = *object.tensor();
  if (value.is_real() || value.dtype == DType::kBool) {
    return value.is_real() ? Json(number) : Json(number != 0);
  }
  const Integer whole = value.integers[0];
  if (whole < lowest_of(DType::kI64) || whole > highest_of(DType::kU64)) {
    throw ExpressionError(to_text(whole) + " does not fit in 64 bits");
  }
  return whole > highest_of(DType::kI64) ? Json(static_cast<std::uint64_t>(whole))
                                         : Json(static_cast<std::int64_t>(whole));
}

Scope scope_of(const Json& params) {
  Scope scope;
  for (auto item = params.begin(); item != params.end(); ++item) {
    scope[item.key()] = to_object(*item);
  }
  return scope;
}

Formula::Formula(std::string_view text, Place place) : place_(std::move(place)) {
  try {
    expression_ = Expression(text);
  } catch (const ExpressionError& error) {
    place_.fail(fmt::format("{}, in `{}`", error.what(), abridged(text, 120)));
  }
}

Formula::Formula(const YamlNode& node) : Formula(expression_text(node), node.place) {}

void Formula::fail(const std::string& cause) const {
  place_.fail(fmt::format("{}, in `{}`", cause, abridged(trimmed(expression_.text()), 120)));
}

Template::Template(const YamlNode& node) {
  std::string literal;
  for (std::string_view rest = node.text(); !rest.empty();) {
    const bool doubled = rest.starts_with("{{") || rest.starts_with("}}");
    if (doubled || rest[0] != '{') {
      literal += rest[0];
      rest.remove_prefix(doubled ? 2 : 1);
      continue;
    }
    const auto end = rest.find('}');
    if (end == std::string_view::npos) {
      node.place.fail(fmt::format("a '{{' is not closed in '{}'; write '{{{{' for a brace", node.scalar));
    }
    parts_.emplace_back(std::exchange(literal, {}));
    parts_.emplace_back(Formula(rest.substr(1, end - 1), node.place));
    rest.remove_prefix(end + 1);
  }
  parts_.emplace_back(literal);
}

std::string Template::fill(const Scope& scope, const Speller& spell) const {
  std::string text;
  for (const auto& part : parts_) {
    const auto* formula = std::get_if<Formula>(&part);
    text += formula != nullptr ? spell(formula->evaluate(scope, from_object)) : std::get<std::string>(part);
  }
  return text;
}

std::vector<const Formula*> Template::formulas() const {
  std::vector<const Formula*> all;
  for (const auto& part : parts_) {
    if (const auto* formula = std::get_if<Formula>(&part)) {
      all.push_back(formula);
    }
  }
  return all;
}

Setting::Setting(const YamlNode& node, const std::vector<std::string>& axes, Words words)
    : place_(node.place), key_(node.key) {
  if (node.kind == YamlNode::Kind::kList || node.kind == YamlNode::Kind::kMap) {
    literal_ = node.kind == YamlNode::Kind::kList ? Json::array() : Json::object();
    for (const auto& child : node.children) {
      children_.emplace_back(child, axes, words);
    }
    return;
  }
  literal_ = node.to_json();
  if (literal_.is_string() && contains(node.scalar, "{")) {
    template_.emplace(node);
  } else if (literal_.is_string() && is_meant_as_expression(node, axes, words)) {
    formula_.emplace(node);
  }
}

std::vector<const Formula*> Setting::formulas() const {
  if (formula_) {
    return {&*formula_};
  }
  if (template_) {
    return template_->formulas();
  }
  std::vector<const Formula*> all;
  for (const auto& child : children_) {
    std::ranges::copy(child.formulas(), std::back_inserter(all));
  }
  return all;
}

Json Setting::evaluate(const Scope& scope, const Template::Speller& spell) const {
  if (formula_) {
    return formula_->evaluate(scope, from_object);
  }
  if (template_) {
    return template_->fill(scope, spell);
  }
  Json value = literal_;
  for (const auto& child : children_) {
    (value.is_array() ? value.emplace_back() : value[child.key_]) = child.evaluate(scope, spell);
  }
  return value;
}

}  // namespace kassay
