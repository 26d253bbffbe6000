#include "harness/toolchains/macro_clash.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>

#include "harness/support/files.h"

namespace kassay {
namespace {

constexpr std::size_t kMostFilesSearched = 8;

std::vector<fs::path> files_pointed_at(const std::string& log) {
  static const RE2 kPlace(R"((?m)^(/[^:(\n]+)[:(]\d+)", RE2::Latin1);
  std::vector<fs::path> files;
  std::string file;
  for (re2::StringPiece rest(log); files.size() < kMostFilesSearched && RE2::FindAndConsume(&rest, kPlace, &file);) {
    std::error_code ignored;
    if (std::ranges::count(files, fs::path(file)) == 0 && fs::is_regular_file(file, ignored)) {
      files.emplace_back(file);
    }
  }
  return files;
}

}  // namespace

void add_macro_clash_hint(Binary& failed, const Json& params) {
  for (const auto& file : files_pointed_at(failed.log)) {
    const std::string text = read_file_if_present(file).value_or("");
    for (const auto& param : params.items()) {
      const RE2 declaration(fmt::format(R"(\b(typename|class|struct|int|unsigned|bool|size_t|auto)\s+{}\s*[,>=;){{])",
                                        RE2::QuoteMeta(param.key())),
                            RE2::Latin1);
      if (RE2::PartialMatch(text, declaration)) {
        failed.message += fmt::format("\nthe param {0} is a macro, and clashes with the {0} in {1}: rename the param",
                                      param.key(), file.filename().string());
        return;
      }
    }
  }
}

}  // namespace kassay
