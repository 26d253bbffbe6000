#include "harness/bisect/plain_code.h"

#include <re2/re2.h>

#include <map>

#include "harness/support/text.h"

namespace kassay {
namespace {

bool is_mlir(const std::string& name) { return RE2::PartialMatch(name, R"(\.(ttir|ttgir|mlir)$)"); }

// The position after the ")" that closes the first "(" from `at` on.
std::size_t after_parentheses(const std::string& text, std::size_t at) {
  int depth = 0;
  bool in_quotes = false;
  for (; at < text.size(); ++at) {
    if (text[at] == '"') {
      in_quotes = !in_quotes;
    } else if (text[at] == '(' && !in_quotes) {
      ++depth;
    } else if (text[at] == ')' && !in_quotes && --depth == 0) {
      return at + 1;
    }
  }
  return at;
}

std::string plain_mlir(const std::string& text) {
  std::string code;
  for (std::string line : split(text, '\n')) {
    if (line.starts_with("#loc")) {
      continue;
    }
    for (auto at = line.find(" loc("); at != std::string::npos; at = line.find(" loc(", at)) {
      line.erase(at, after_parentheses(line, at) - at);
    }
    code += line + "\n";
  }
  return code;
}

// PTX, and assembly for hosts and AMD GPUs.
std::string plain_assembly(const std::string& text) {
  static const RE2 kComment(R"re(^([^"]*?)\s*(?://|\s[#;] |^[#;]).*)re");
  static const RE2 kSection(R"(^\s*\.(section|text|data|bss|amdgpu_metadata|visible|entry|func|global|const)\b)");
  static const RE2 kDebugLine(R"(^\s*($|\.(loc|file|ident|version)\b))");
  static const RE2 kDebugLabel(R"((\$L__|\.L)(tmp|func_begin|func_end|e?text|VL|BB|BE|BI)\d+:)");
  std::string code;
  bool in_debug_section = false;
  for (std::string line : split(text, '\n')) {
    RE2::Replace(&line, kComment, "\\1");
    if (RE2::PartialMatch(line, kSection)) {
      in_debug_section = contains(line, ".debug_");
    }
    if (!in_debug_section && !RE2::PartialMatch(line, kDebugLine) && !RE2::FullMatch(line, kDebugLabel)) {
      code += line + "\n";
    }
  }
  return code;
}

}  // namespace

std::string plain_code(const std::string& name, const std::string& text) {
  static const RE2 kBuildFolder(R"re(/[^\s"']*/builds/[^/\s]+/)re");
  static const RE2 kHelionLocation(R"((?m)^ *# src\[.*\n)");
  std::string code = text;
  RE2::GlobalReplace(&code, kBuildFolder, "");
  RE2::GlobalReplace(&code, kHelionLocation, "");
  if (is_mlir(name)) {
    return plain_mlir(code);
  }
  return RE2::PartialMatch(name, R"(\.(ptx|amdgcn|s)$)") ? plain_assembly(code) : code;
}

std::string with_numbered_values(const std::string& name, const std::string& code) {
  static const RE2 kNextValue(R"(([^%]*%)([\w$.-]*))");
  if (!is_mlir(name)) {
    return code;
  }
  std::map<std::string, std::size_t> numbers;
  std::string numbered;
  re2::StringPiece rest(code);
  for (std::string before, value; RE2::Consume(&rest, kNextValue, &before, &value);) {
    numbered += before + std::to_string(numbers.try_emplace(value, numbers.size()).first->second);
  }
  return numbered + std::string(rest);
}

}  // namespace kassay
