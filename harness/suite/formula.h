#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "harness/suite/yaml.h"
#include "references/expression/evaluate.h"

namespace kassay {

Object to_object(const Json& json);
// Throws ExpressionError for a tensor. Infinities and NaN stay numbers, though JSON text cannot hold them.
Json from_object(const Object& object);
Scope scope_of(const Json& params);

// An expression that knows where it was written, and so fails with UsageError.
class Formula {
 public:
  Formula() = default;
  Formula(std::string_view text, Place place);
  // A YAML list becomes a list expression.
  explicit Formula(const YamlNode& node);

  [[nodiscard]] const Expression& expression() const { return expression_; }
  [[nodiscard]] const Place& place() const { return place_; }

  // `convert` is one of Object's accessors, or any function of an Object.
  template <typename Convert>
  auto evaluate(const Scope& scope, Context& context, const Convert& convert) const {
    try {
      return std::invoke(convert, kassay::evaluate(expression_, scope, context));
    } catch (const ExpressionError& error) {
      fail(error.what());
    }
  }
  template <typename Convert>
  auto evaluate(const Scope& scope, const Convert& convert) const {
    Context context{.shapes_only = true};
    return evaluate(scope, context, convert);
  }
  [[noreturn]] void fail(const std::string& cause) const;

 private:
  Expression expression_;
  Place place_;
};

// Text in which `{EXPR}` is filled in. `{{` and `}}` are braces.
class Template {
 public:
  using Speller = std::function<std::string(const Json&)>;

  Template() = default;
  explicit Template(const YamlNode& node);
  [[nodiscard]] std::string fill(const Scope& scope, const Speller& spell) const;
  [[nodiscard]] std::vector<const Formula*> formulas() const;

 private:
  std::vector<std::variant<std::string, Formula>> parts_;
};

// An expression, a literal, or a list or map of those.
class Setting {
 public:
  // What an unquoted word that is no axis means.
  enum class Words { kMistakes, kLiterals };

  Setting() = default;
  Setting(const YamlNode& node, const std::vector<std::string>& axes, Words words);
  [[nodiscard]] Json evaluate(const Scope& scope, const Template::Speller& spell = plain_text) const;
  [[nodiscard]] const Place& place() const { return place_; }
  [[nodiscard]] std::vector<const Formula*> formulas() const;

 private:
  Place place_;
  std::string key_;
  Json literal_ = Json::object();  // For a list or map, an empty one.
  std::optional<Formula> formula_;
  std::optional<Template> template_;
  std::vector<Setting> children_;
};

}  // namespace kassay
