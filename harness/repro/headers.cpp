#include "harness/repro/headers.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <optional>

#include "harness/dependencies/includes.h"
#include "harness/support/text.h"

namespace kassay {
namespace {

constexpr std::size_t kMostPastedLines = 1500;
constexpr int kDeepestPaste = 32;

std::string source_text(const fs::path& file) {
  const auto text = replace_all(read_file(file), "\r\n", "\n");
  return text.starts_with("\xef\xbb\xbf") ? text.substr(3) : text;
}

class HeaderPaster {
 public:
  explicit HeaderPaster(const std::vector<fs::path>& folders) : folders_(folders) {}

  void paste(const fs::path& file, bool conditional, int depth) {
    static const RE2 kOnce(R"((?m)^[ \t]*#[ \t]*pragma[ \t]+once\b)", RE2::Latin1);
    static const RE2 kGuard(R"(^(?:\s|//.*|/\*(?s:.*?)\*/)*#\s*ifndef\s+(\w+)\s*#\s*define\s+(\w+))", RE2::Latin1);
    static const RE2 kOpens(R"(^\s*#\s*if)", RE2::Latin1);
    static const RE2 kCloses(R"(^\s*#\s*endif)", RE2::Latin1);
    if (const auto before = once_.find(file); before != once_.end()) {
      faithful_ = faithful_ && !before->second;
      return;
    }
    faithful_ = faithful_ && depth <= kDeepestPaste;
    const auto source = source_text(file);
    std::string tested;
    std::string defined;
    const bool guarded = RE2::PartialMatch(source, kGuard, &tested, &defined) && tested == defined;
    if (guarded || RE2::PartialMatch(source, kOnce)) {
      once_[file] = conditional;
    }
    int open = guarded ? -1 : 0;
    for (const auto& line : split(source, '\n')) {
      if (!faithful_) {
        return;
      }
      open += static_cast<int>(RE2::PartialMatch(line, kOpens)) - static_cast<int>(RE2::PartialMatch(line, kCloses));
      if (const auto header = included_by(line, file, folders_)) {
        paste(*header, conditional || open > 0, depth + 1);
      } else if (!RE2::PartialMatch(line, kOnce)) {
        text_ += line + "\n";
        if (depth > 0) {
          ++pasted_lines_;
        }
        faithful_ = pasted_lines_ <= kMostPastedLines;
      }
    }
  }

  [[nodiscard]] std::optional<std::string> text() const { return faithful_ ? std::optional(text_) : std::nullopt; }

 private:
  const std::vector<fs::path>& folders_;
  std::map<fs::path, bool> once_;  // Whether an #if may have hidden it.
  std::string text_;
  std::size_t pasted_lines_ = 0;
  bool faithful_ = true;
};

class HeaderCopier {
 public:
  HeaderCopier(const std::vector<fs::path>& folders, ReproFiles& beside) : folders_(folders), beside_(beside) {}

  std::string rewritten(const fs::path& file, const std::string& prefix) {
    std::string text;
    for (const auto& line : split(source_text(file), '\n')) {
      const auto header = included_by(line, file, folders_);
      text += header ? fmt::format("#include \"{}{}\"\n", prefix, copy(*header)) : line + "\n";
    }
    return text;
  }

  std::string copy(const fs::path& header) {
    if (const auto known = names_.find(header); known != names_.end()) {
      return known->second;
    }
    auto name = header.filename().string();
    if (!taken_.insert(name).second) {
      name = fmt::format("{}_{}", names_.size(), name);
    }
    names_[header] = name;
    beside_["include/" + name] = rewritten(header, "");
    return name;
  }

 private:
  const std::vector<fs::path>& folders_;
  ReproFiles& beside_;
  std::map<fs::path, std::string> names_;
  std::set<std::string> taken_;
};

}  // namespace

std::string with_local_headers(const std::vector<fs::path>& files, const std::vector<fs::path>& folders, bool copied,
                               ReproFiles& beside) {
  HeaderPaster paster(folders);
  for (const auto& file : files) {
    paster.paste(fs::canonical(file), false, 0);
  }
  if (const auto text = paster.text(); text && !copied) {
    return *text;
  }
  HeaderCopier copier(folders, beside);
  std::string text;
  for (std::size_t i = 0; i + 1 < files.size(); ++i) {
    text += fmt::format("#include \"include/{}\"\n", copier.copy(fs::canonical(files[i])));
  }
  return text + copier.rewritten(fs::canonical(files.back()), "include/");
}

}  // namespace kassay
