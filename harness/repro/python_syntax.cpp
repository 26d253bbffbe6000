#include "harness/repro/python_syntax.h"

#include <re2/re2.h>

#include "harness/support/text.h"

namespace kassay {
namespace {

// Physical lines that brackets, a backslash or a string join into one.
struct LogicalLine {
  std::string text;
  std::string code;
};

std::size_t end_of_string(const std::string& source, std::size_t start) {
  const std::string triple(3, source[start]);
  const auto quote = source.compare(start, 3, triple) == 0 ? triple : triple.substr(2);
  auto at = start + quote.size();
  while (at < source.size() && source.compare(at, quote.size(), quote) != 0) {
    at += source[at] == '\\' ? 2 : 1;
  }
  return std::min(at + quote.size(), source.size());
}

std::vector<LogicalLine> logical_lines(const std::string& source) {
  std::vector<LogicalLine> lines(1);
  int depth = 0;
  for (std::size_t at = 0, end = 0; at < source.size(); at = end) {
    const char letter = source[at];
    auto& line = lines.back();
    end = at + 1;
    if (letter == '#') {
      end = std::min(source.find('\n', at), source.size());
    } else if (letter == '"' || letter == '\'') {
      end = end_of_string(source, at);
      const bool is_formatted = line.code.ends_with('f') || line.code.ends_with("fr");
      line.code += is_formatted ? replace_all(source.substr(at, end - at), "\n", " ") : "\"\"";
    } else if (letter == '\\') {
      end = std::min(at + 2, source.size());
    } else {
      depth += static_cast<int>(contains("([{", {&letter, 1})) - static_cast<int>(contains(")]}", {&letter, 1}));
      line.code += letter == '\n' ? ' ' : letter;
    }
    line.text.append(source, at, end - at);
    if (letter == '\n' && depth <= 0) {
      lines.emplace_back();
    }
  }
  return lines;
}

std::vector<PythonImport> imports_in(const std::string& code) {
  static const RE2 kImport(R"(\s*(?:from\s+([\w.]+)\s+)?import\b\s*\(?([^);]*).*)", RE2::Latin1);
  static const RE2 kItem(R"(\s*([\w.*]+)(?:\s+as\s+(\w+))?\s*)", RE2::Latin1);
  std::vector<PythonImport> imports;
  std::string from;
  std::string items;
  if (RE2::FullMatch(code, kImport, &from, &items)) {
    for (const auto& item : split(items, ',')) {
      if (std::string what, alias; RE2::FullMatch(item, kItem, &what, &alias)) {
        imports.push_back({from.empty() ? what : from, from.empty() ? "" : what, alias.empty() ? what : alias});
      }
    }
  }
  return imports;
}

}  // namespace

std::vector<PythonStatement> split_python(const std::string& source) {
  static const RE2 kContinues(R"(^(?:\s|(?:else|elif|except|finally)\b))", RE2::Latin1);
  static const RE2 kDefinition(R"(^(?:(?:async\s+)?def|class)\s+(\w+))", RE2::Latin1);
  static const RE2 kAssignment(R"(^(\w+)\s*(?::[^=]*)?=[^=])", RE2::Latin1);
  std::vector<PythonStatement> statements;
  std::string pending;
  bool decorated = false;
  for (const auto& line : logical_lines(replace_all(source, "\r\n", "\n") + "\n")) {
    if (trimmed(line.code).empty()) {
      pending += line.text;
      continue;
    }
    const bool continues = RE2::PartialMatch(line.code, kContinues);
    if (statements.empty() || (!continues && !decorated)) {
      statements.emplace_back();
      pending.erase(0, pending.find_first_not_of('\n'));
    }
    auto& statement = statements.back();
    statement.text += std::exchange(pending, "") + line.text;
    statement.code += line.code + "\n";
    const auto imports = imports_in(line.code);
    statement.imports.insert(statement.imports.end(), imports.begin(), imports.end());
    if (!continues) {
      decorated = line.code.starts_with('@');
      statement.is_import = !imports.empty();
      if (!RE2::PartialMatch(line.code, kDefinition, &statement.defines)) {
        RE2::PartialMatch(line.code, kAssignment, &statement.defines);
      }
    }
  }
  return statements;
}

std::vector<std::string> python_parameters(const std::string& source, const std::string& name) {
  const RE2 head(R"(^\s*def\s+)" + RE2::QuoteMeta(name) + R"(\s*\((.*))", RE2::Latin1);
  for (const auto& line : logical_lines(source)) {
    if (std::string rest; RE2::PartialMatch(line.code, head, &rest)) {
      std::vector<std::string> parameters(1);
      int depth = 0;
      for (const char letter : rest) {
        depth += static_cast<int>(contains("([{", {&letter, 1})) - static_cast<int>(contains(")]}", {&letter, 1}));
        if (depth < 0) {
          break;
        }
        if (depth == 0 && letter == ',') {
          parameters.emplace_back();
        } else if (letter != ' ') {
          parameters.back() += letter;
        }
      }
      std::erase(parameters, "");
      return parameters;
    }
  }
  return {};
}

}  // namespace kassay
