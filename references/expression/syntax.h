#pragma once

#include <memory>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "references/value.h"

namespace kassay {

// Operators are calls of the functions that NumPy names them by: `a + b` is `add(a, b)`.
struct Node {
  enum class Kind {
    kNumber,
    kString,
    kNone,
    kEllipsis,
    kName,
    kList,
    kSlice,
    kCall,
    kKeyword,
    kAnd,
    kOr,
    kConditional
  };

  Kind kind = Kind::kNone;
  std::string text;  // The string, the name, the function or the keyword.
  ValuePtr number;
  std::vector<Node> children;
  int height = 1;
};

class Expression {
 public:
  Expression() = default;
  // Throws ExpressionError.
  explicit Expression(std::string_view text);

  [[nodiscard]] const std::string& text() const { return text_; }
  [[nodiscard]] const Node& root() const { return *root_; }
  // The variables that it mentions.
  [[nodiscard]] std::set<std::string> names() const;

 private:
  std::string text_;
  std::shared_ptr<const Node> root_;
};

}  // namespace kassay
