#include "references/expression/syntax.h"

#include <fmt/format.h>

#include <map>

#include "references/expression/tokens.h"

namespace kassay {
namespace {

constexpr int kDeepestExpression = 100;
constexpr std::size_t kLongestExpression = 1U << 16U;

// Python's, from loosest to tightest.
enum Precedence { kOr = 1, kAnd, kNot, kComparison, kBitOr, kBitXor, kBitAnd, kShift, kSum, kProduct, kUnary, kPower };

struct BinaryOperator {
  int precedence;
  const char* function;
};

const std::map<std::string, BinaryOperator>& binary_operators() {
  static const std::map<std::string, BinaryOperator> kOperators{
      {"or", {kOr, "logical_or"}},     {"||", {kOr, "logical_or"}},
      {"and", {kAnd, "logical_and"}},  {"&&", {kAnd, "logical_and"}},
      {"==", {kComparison, "equal"}},  {"!=", {kComparison, "not_equal"}},
      {"<", {kComparison, "less"}},    {"<=", {kComparison, "less_equal"}},
      {">", {kComparison, "greater"}}, {">=", {kComparison, "greater_equal"}},
      {"in", {kComparison, "is_in"}},  {"not", {kComparison, "is_not_in"}},
      {"|", {kBitOr, "bitwise_or"}},   {"^", {kBitXor, "bitwise_xor"}},
      {"&", {kBitAnd, "bitwise_and"}}, {"<<", {kShift, "left_shift"}},
      {">>", {kShift, "right_shift"}}, {"+", {kSum, "add"}},
      {"-", {kSum, "subtract"}},       {"*", {kProduct, "multiply"}},
      {"/", {kProduct, "divide"}},     {"//", {kProduct, "floor_divide"}},
      {"%", {kProduct, "remainder"}},  {"@", {kProduct, "matmul"}},
      {"**", {kPower, "power"}}};
  return kOperators;
}

void check_depth(int depth) {
  if (depth > kDeepestExpression) {
    throw ExpressionError(fmt::format("the expression is nested more than {} deep", kDeepestExpression));
  }
}

void adopt(Node& parent, Node child) {
  parent.height = std::max(parent.height, child.height + 1);
  check_depth(parent.height);
  parent.children.push_back(std::move(child));
}

template <typename... Children>
Node branch(Node::Kind kind, std::string text, Children... children) {
  Node node{.kind = kind, .text = std::move(text)};
  (adopt(node, std::move(children)), ...);
  return node;
}

class Parser {
 public:
  explicit Parser(std::string_view text) : tokens_(tokenise(text)) {}

  Node whole() {
    Node node = expression();
    if (next().kind != Token::Kind::kEnd) {
      unexpected("an operator");
    }
    return node;
  }

 private:
  [[nodiscard]] const Token& next(std::size_t ahead = 0) const {
    return tokens_[std::min(position_ + ahead, tokens_.size() - 1)];
  }
  [[nodiscard]] bool at(std::string_view text, std::size_t ahead = 0) const {
    return next(ahead).kind != Token::Kind::kString && next(ahead).text == text;
  }
  bool accept(std::string_view text) {
    const bool found = at(text);
    position_ += found ? 1 : 0;
    return found;
  }
  void expect(std::string_view text) {
    if (!accept(text)) {
      unexpected(fmt::format("'{}'", text));
    }
  }
  [[noreturn]] void unexpected(std::string_view wanted) const {
    throw ExpressionError(next().kind == Token::Kind::kEnd
                              ? fmt::format("expected {}, but the expression ends", wanted)
                              : fmt::format("expected {}, but found '{}'", wanted, next().text));
  }

  Node expression() {
    check_depth(++depth_);
    Node node = binary(kOr);
    if (accept("if")) {
      Node condition = binary(kOr);
      expect("else");
      node = branch(Node::Kind::kConditional, "", std::move(condition), std::move(node), expression());
    }
    --depth_;
    return node;
  }

  Node binary(int loosest) {
    check_depth(++depth_);
    Node left = unary();
    bool chained = false;
    while (next().kind != Token::Kind::kString) {
      const auto found = binary_operators().find(next().text);
      if (found == binary_operators().end() || found->second.precedence < loosest) {
        break;
      }
      const auto [precedence, function] = found->second;
      ++position_;
      if (found->first == "not") {
        expect("in");
      }
      Node right = binary(precedence == kPower ? kUnary : precedence + 1);
      if (precedence == kComparison && chained) {
        left = extend_chain(std::move(left), function, std::move(right));
        continue;
      }
      chained = precedence == kComparison;
      auto kind = Node::Kind::kCall;
      if (precedence == kOr) {
        kind = Node::Kind::kOr;
      } else if (precedence == kAnd) {
        kind = Node::Kind::kAnd;
      }
      left = branch(kind, function, std::move(left), std::move(right));
    }
    --depth_;
    return left;
  }

  // `a < b < c` is `a < b and b < c`. Copying b is capped, since nested chains would double at each level.
  Node extend_chain(Node chain, const char* function, Node right) {
    Node middle = (chain.kind == Node::Kind::kAnd ? chain.children[1] : chain).children[1];
    if (middle.height > 8) {
      throw ExpressionError("split this chain of comparisons with 'and'");
    }
    return branch(Node::Kind::kAnd, "logical_and", std::move(chain),
                  branch(Node::Kind::kCall, function, std::move(middle), std::move(right)));
  }

  Node unary() {
    if (at("-") && next(1).kind == Token::Kind::kNumber && !at("**", 2) && !at("[", 2) && !at(".", 2)) {
      tokens_[++position_].text.insert(0, "-");
    }
    if (accept("not")) {
      return branch(Node::Kind::kCall, "logical_not", binary(kNot));
    }
    for (const auto& [symbol, function] :
         {std::pair{"-", "negative"}, {"+", "positive"}, {"~", "invert"}, {"!", "logical_not"}}) {
      if (accept(symbol)) {
        return branch(Node::Kind::kCall, function, binary(kUnary));
      }
    }
    Node node = primary();
    while (at("[") || at(".")) {
      node = accept("[") ? subscript(std::move(node)) : member(std::move(node));
    }
    return node;
  }

  Node primary() {
    if (at("(") || at("[")) {
      return bracketed();
    }
    if (accept("...")) {
      return {.kind = Node::Kind::kEllipsis};
    }
    const Token token = next();
    if (token.kind == Token::Kind::kSymbol || token.kind == Token::Kind::kEnd) {
      unexpected("a value");
    }
    ++position_;
    if (token.kind == Token::Kind::kString) {
      return {.kind = Node::Kind::kString, .text = token.text};
    }
    if (token.kind == Token::Kind::kWord) {
      return name_or_call(token.text);
    }
    Node node{.kind = Node::Kind::kNumber, .number = parse_number(token.text)};
    if (!node.number) {
      throw ExpressionError(fmt::format("'{}' is not a number", token.text));
    }
    return node;
  }

  Node name_or_call(std::string name) {
    static const std::set<std::string> kModules{"np", "numpy", "torch", "tl", "math", "jnp"};
    const bool module_dtype = name == "T" && parse_dtype(next(1).text);
    if ((kModules.contains(name) || module_dtype) && accept(".")) {
      name = word();
    }
    return at("(") ? arguments(branch(Node::Kind::kCall, name)) : branch(Node::Kind::kName, name);
  }

  std::string word() {
    if (next().kind != Token::Kind::kWord) {
      unexpected("a name");
    }
    return tokens_[position_++].text;
  }

  // `x.f(a)` is `f(x, a)`.
  Node member(Node owner) {
    expect(".");
    const std::string name = word();
    Node call = branch(Node::Kind::kCall, name == "T" ? "transpose" : name, std::move(owner));
    return at("(") ? arguments(std::move(call)) : call;
  }

  // Reads up to `closer`, and says whether there was a comma.
  template <typename Item>
  bool comma_separated(Node& parent, std::string_view closer, const Item& item) {
    bool comma = false;
    while (!at(closer)) {
      adopt(parent, item());
      if (!accept(",")) {
        break;
      }
      comma = true;
    }
    expect(closer);
    return comma;
  }

  Node bracketed() {
    const bool round = tokens_[position_++].text == "(";
    Node list{.kind = Node::Kind::kList};
    const bool comma = comma_separated(list, round ? ")" : "]", [&] { return expression(); });
    return round && !comma && list.children.size() == 1 ? std::move(list.children[0]) : std::move(list);
  }

  Node arguments(Node call) {
    expect("(");
    comma_separated(call, ")", [&] {
      if (!at("=", 1)) {
        return expression();
      }
      std::string keyword = word();
      expect("=");
      return branch(Node::Kind::kKeyword, std::move(keyword), expression());
    });
    return call;
  }

  Node subscript(Node owner) {
    Node indices{.kind = Node::Kind::kList};
    comma_separated(indices, "]", [&] { return index(); });
    return branch(Node::Kind::kCall, "subscript", std::move(owner), std::move(indices));
  }

  Node index() {
    const auto part = [&] { return at(":") || at(",") || at("]") ? Node{} : expression(); };
    Node start = at(":") ? Node{} : expression();
    if (!accept(":")) {
      return start;
    }
    Node stop = part();
    return branch(Node::Kind::kSlice, "", std::move(start), std::move(stop), accept(":") ? part() : Node{});
  }

  std::vector<Token> tokens_;
  std::size_t position_ = 0;
  int depth_ = 0;
};

void collect_names(const Node& node, std::set<std::string>& names) {
  if (node.kind == Node::Kind::kName) {
    names.insert(node.text);
  }
  for (const auto& child : node.children) {
    collect_names(child, names);
  }
}

}  // namespace

Expression::Expression(std::string_view text) : text_(text) {
  if (text.size() > kLongestExpression) {
    throw ExpressionError(fmt::format("an expression may have at most {} characters", kLongestExpression));
  }
  root_ = std::make_shared<const Node>(Parser(text).whole());
}

std::set<std::string> Expression::names() const {
  std::set<std::string> names;
  collect_names(*root_, names);
  return names;
}

}  // namespace kassay
