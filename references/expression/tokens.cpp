#include "references/expression/tokens.h"

#include <fmt/format.h>

#include <array>
#include <cctype>
#include <charconv>

namespace kassay {
namespace {

char escaped_by(char letter) {
  switch (letter) {
    case 'n':
      return '\n';
    case 't':
      return '\t';
    default:
      return letter;
  }
}

bool is_digit(char c) { return c >= '0' && c <= '9'; }

bool is_word_character(char c) {
  const auto byte = static_cast<unsigned char>(c);
  return std::isalnum(byte) != 0 || c == '_' || byte >= 0x80;
}

std::size_t number_length(std::string_view text) {
  std::size_t length = 0;
  while (length < text.size()) {
    const char c = text[length];
    const bool exponent_sign =
        (c == '+' || c == '-') && (text[length - 1] == 'e' || text[length - 1] == 'E') && !text.starts_with("0x");
    if (!is_word_character(c) && c != '.' && !exponent_sign) {
      break;
    }
    ++length;
  }
  return length;
}

Token take_string(std::string_view& text) {
  Token token{Token::Kind::kString, {}};
  for (std::size_t i = 1; i < text.size(); ++i) {
    if (text[i] == text[0]) {
      text.remove_prefix(i + 1);
      return token;
    }
    if (text[i] == '\\' && i + 1 < text.size()) {
      ++i;
      token.text += escaped_by(text[i]);
    } else {
      token.text += text[i];
    }
  }
  throw ExpressionError("a quote is not closed");
}

Token take_token(std::string_view& text) {
  const auto take = [&](Token::Kind kind, std::size_t length) {
    Token token{kind, std::string(text.substr(0, length))};
    text.remove_prefix(length);
    return token;
  };
  if (text[0] == '"' || text[0] == '\'') {
    return take_string(text);
  }
  if (is_digit(text[0]) || (text[0] == '.' && text.size() > 1 && is_digit(text[1]))) {
    return take(Token::Kind::kNumber, number_length(text));
  }
  if (is_word_character(text[0])) {
    return take(Token::Kind::kWord, std::ranges::find_if_not(text, is_word_character) - text.begin());
  }
  constexpr std::array<std::string_view, 11> kLongSymbols{
      "...", "**", "//", "<<", ">>", "<=", ">=", "==", "!=", "&&", "||"};
  for (const auto symbol : kLongSymbols) {
    if (text.starts_with(symbol)) {
      return take(Token::Kind::kSymbol, symbol.size());
    }
  }
  return take(Token::Kind::kSymbol, 1);
}

}  // namespace

std::vector<Token> tokenise(std::string_view text) {
  std::vector<Token> tokens;
  while (!text.empty()) {
    if (std::isspace(static_cast<unsigned char>(text[0])) != 0) {
      text.remove_prefix(1);
    } else {
      tokens.push_back(take_token(text));
    }
  }
  tokens.emplace_back();
  return tokens;
}

ValuePtr parse_number(std::string_view text) {
  const bool negative = text.starts_with('-');
  text.remove_prefix(negative || text.starts_with('+') ? 1 : 0);
  if (text.empty() || (!is_digit(text[0]) && text[0] != '.')) {
    return nullptr;
  }
  std::string digits(text);
  std::erase(digits, '_');
  int base = 10;
  if (digits.starts_with("0x")) {
    base = 16;
  } else if (digits.starts_with("0b")) {
    base = 2;
  }
  const char* end = digits.data() + digits.size();
  std::uint64_t whole = 0;
  if (const auto parsed = std::from_chars(digits.data() + (base == 10 ? 0 : 2), end, whole, base);
      parsed.ptr == end && parsed.ec == std::errc()) {
    return integer_constant(negative ? -Integer{whole} : Integer{whole});
  }
  double real = 0;
  if (const auto parsed = std::from_chars(digits.data(), end, real); parsed.ptr == end && parsed.ec == std::errc()) {
    return real_constant(negative ? -real : real);
  }
  return nullptr;
}

}  // namespace kassay
