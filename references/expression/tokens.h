#pragma once

#include <string_view>
#include <vector>

#include "references/value.h"

namespace kassay {

struct Token {
  enum class Kind { kNumber, kString, kWord, kSymbol, kEnd };

  Kind kind = Kind::kEnd;
  std::string text;  // A string's is without its quotes and escapes.
};

// The last token is kEnd. Throws ExpressionError.
std::vector<Token> tokenise(std::string_view text);
// A decimal, hexadecimal or binary number, whatever the locale; null if `text` is none.
ValuePtr parse_number(std::string_view text);

}  // namespace kassay
