#include "harness/repro/paths.h"

#include <fmt/ranges.h>
#include <re2/re2.h>

#include "harness/repro/compilers.h"
#include "harness/support/locations.h"
#include "harness/support/text.h"

namespace kassay {

std::string without_paths(std::string_view text) {
  // What may come before a path: the start of a word, or an option such as -I.
  static const std::string kBefore = R"((^|[\s"'`(\[<=,;|]|\x{2018}|(?:^|\s)-[A-Za-z]+))";
  static const std::string kPackage = fmt::format("(?:{})/", fmt::join(compiler_packages(), "|"));
  static const RE2 kQuoted(R"(File "/(?:[^"\n/]+/)*?()" + kPackage + R"re([^"\n]*|[^"\n/]+)")re");
  static const RE2 kInPackage(kBefore + R"(/(?:[^\s/"':]+/)*?(?:(?:site|dist)-packages/|()" + kPackage + "))");
  static const RE2 kFolders(kBefore + R"(/(?:[^\s/"':]+/)+)");
  static const RE2 kInList(R"(([^\s:/]):/(?:[^\s/"':]+/)+)");
  std::string result = printable(text);
  RE2::GlobalReplace(&result, kQuoted, R"(File "\1")");
  // A home folder may have spaces in it, at which the patterns below stop.
  if (const auto home = environment_value("HOME"); home && contains(*home, " ")) {
    result = replace_all(result, *home, "/home");
  }
  RE2::GlobalReplace(&result, kInPackage, R"(\1\2)");
  RE2::GlobalReplace(&result, kFolders, R"(\1)");
  RE2::GlobalReplace(&result, kInList, R"(\1:)");
  return result;
}

}  // namespace kassay
