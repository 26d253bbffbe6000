#include "harness/repro/cpp_name_clashes.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <re2/re2.h>

#include <set>

#include "harness/repro/listing.h"

namespace kassay {
namespace {

// The driver undefines the params itself.
std::string undefine_clashes(const std::string& text, const KernelRequest& kernel, const std::string& driver) {
  static const RE2 kDefinition(R"((?m)^[ \t]*(?:#[ \t]*define[ \t]+|-D)(\w+))", RE2::Latin1);
  const std::string definitions = fmt::format("{}\n{}", text, fmt::join(kernel.flags, "\n"));
  const auto used = identifiers_in(driver);
  const auto needed = identifiers_in(fmt::format("{} {} GUARD CONTROL", kernel.entry, kernel.launcher));
  std::set<std::string> lines;
  std::string name;
  for (re2::StringPiece rest(definitions); RE2::FindAndConsume(&rest, kDefinition, &name);) {
    if (used.contains(name) && !needed.contains(name) && !kernel.params.contains(name)) {
      lines.insert(fmt::format("#undef {}\n", name));
    }
  }
  return fmt::format("{}", fmt::join(lines, ""));
}

// The named namespaces round the first declaration of `function`, as "a::b". The linker finds an extern "C" function
// in any of them, but the driver's code would not.
std::string namespace_of(const std::string& text, const std::string& function) {
  const RE2 token(
      fmt::format(R"re(//.*|/\*(?s:.*?)\*/|"(?:[^"\\\n]|\\.)*"|\bnamespace\s+([\w:]+)\s*\{{|([{{}}]|\b{}\s*\())re",
                  RE2::QuoteMeta(function)),
      RE2::Latin1);
  std::vector<std::string> open;
  std::string name;
  std::string mark;
  for (re2::StringPiece rest(text); RE2::FindAndConsume(&rest, token, &name, &mark);) {
    if (!name.empty() || mark == "{") {
      open.push_back(name);
    } else if (mark == "}" && !open.empty()) {
      open.pop_back();
    } else if (mark.ends_with('(')) {
      std::erase(open, "");
      return fmt::format("{}", fmt::join(open, "::"));
    }
  }
  return "";
}

}  // namespace

std::string without_name_clashes(const std::string& text, const KernelRequest& kernel, const std::string& driver) {
  static const RE2 kMain(R"(\b(?:int|auto)\s+main\s*\()", RE2::Latin1);
  const std::string fitted =
      RE2::PartialMatch(text, kMain) ? "#define main unused_main\n" + text + "#undef main\n" : text;
  const std::string home = namespace_of(text, kernel.launcher.empty() ? kernel.entry : kernel.launcher);
  return fitted + undefine_clashes(text, kernel, driver) +
         (home.empty() ? "" : fmt::format("using namespace {};\n", home));
}

}  // namespace kassay
