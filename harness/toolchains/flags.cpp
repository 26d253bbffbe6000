#include "harness/toolchains/flags.h"

#include <re2/re2.h>

#include <array>

#include "harness/support/text.h"

namespace kassay {
namespace {

constexpr std::size_t kMostFlags = 10'000;  // A file may name itself.

std::vector<std::string> words_within(const std::string& flag, const fs::path& folder) {
  static const RE2 kWord(R"re("([^"]*)"|'([^']*)'|(\S+))re", RE2::Latin1);
  if (flag.starts_with("-Wl,")) {
    return split(flag.substr(4), ',');
  }
  std::vector<std::string> words;
  if (flag.starts_with('@')) {
    const std::string text = read_file_if_present(folder / flag.substr(1)).value_or("");
    std::array<std::string, 3> forms;
    for (re2::StringPiece rest(text); RE2::FindAndConsume(&rest, kWord, forms.data(), &forms[1], &forms[2]);) {
      words.push_back(forms[0] + forms[1] + forms[2]);
    }
  }
  return words;
}

// The values of an option, whether written `-Idir`, `-I dir` or `--include-path=dir`.
std::vector<std::string> option_values(const Invocation& invocation, std::initializer_list<std::string_view> names) {
  const auto flags = flags_in_effect(invocation);
  std::vector<std::string> values;
  for (std::size_t i = 0; i < flags.size(); ++i) {
    for (const auto name : names) {
      if (flags[i] == name && i + 1 < flags.size()) {
        values.push_back(flags[i + 1]);
      } else if (flags[i].starts_with(name) && flags[i] != name) {
        values.push_back(flags[i].substr(name.size() + (flags[i][name.size()] == '=' ? 1 : 0)));
      }
    }
  }
  return values;
}

void add_search_path(const std::string& variable, const Invocation& invocation, const ToolchainSetup& setup,
                     std::vector<fs::path>& folders) {
  if (const auto path = setup.variable(variable)) {
    for (const auto& folder : split(*path, ':')) {
      folders.push_back(invocation.suite->file.parent_path() / folder);
    }
  }
}

}  // namespace

std::vector<std::string> flags_in_effect(const Invocation& invocation) {
  std::vector<std::string> flags = invocation.kernel.flags;
  for (std::size_t i = 0; i < flags.size() && flags.size() < kMostFlags; ++i) {
    const auto words = words_within(flags[i], invocation.suite->file.parent_path());
    flags.insert(flags.begin() + i + 1, words.begin(), words.end());
  }
  return flags;
}

std::vector<fs::path> files_in_flags(const Invocation& invocation) {
  const fs::path folder = invocation.suite->file.parent_path();
  std::vector<fs::path> candidates;
  const auto flags = flags_in_effect(invocation);
  candidates.reserve(flags.size());
  for (const auto& flag : flags) {
    candidates.push_back(folder / flag.substr(flag.find_last_of("=@,") + 1));
  }
  for (const auto& place : option_values(invocation, {"-L"})) {
    for (const auto& library : option_values(invocation, {"-l"})) {
      candidates.push_back(folder / place / ("lib" + library + ".a"));
      candidates.push_back(folder / place / ("lib" + library + ".so"));
    }
  }
  std::error_code ignored;
  std::erase_if(candidates, [&](const fs::path& path) { return !fs::is_regular_file(path, ignored); });
  return candidates;
}

std::vector<fs::path> include_folders(const Invocation& invocation) {
  std::vector<fs::path> folders = invocation.suite->kernel.include;
  for (const auto& folder : option_values(invocation, {"-I", "-isystem", "-iquote", "--include-path"})) {
    folders.push_back(invocation.suite->file.parent_path() / folder);
  }
  return folders;
}

std::vector<fs::path> kernel_sources(const Invocation& invocation) {
  std::vector<fs::path> sources{invocation.suite->kernel.source};
  for (const auto& header : option_values(invocation, {"-include", "--pre-include"})) {
    sources.push_back(invocation.suite->file.parent_path() / header);
    for (const auto& folder : include_folders(invocation)) {
      sources.push_back(folder / header);
    }
  }
  static const RE2 kSourceFile(R"(.*\.(c|cc|cpp|cxx|cu|s|S))");
  std::ranges::copy_if(files_in_flags(invocation), std::back_inserter(sources),
                       [](const fs::path& file) { return RE2::FullMatch(file.string(), kSourceFile); });
  std::error_code ignored;
  std::erase_if(sources, [&](const fs::path& path) { return !fs::is_regular_file(path, ignored); });
  return sources;
}

std::vector<fs::path> library_folders(const Invocation& invocation, const ToolchainSetup& setup) {
  std::vector<fs::path> folders;
  for (const auto& folder : option_values(invocation, {"-L", "--library-path"})) {
    folders.push_back(invocation.suite->file.parent_path() / folder);
  }
  add_search_path("LIBRARY_PATH", invocation, setup, folders);
  return folders;
}

const Includes& scan_kernel(const Invocation& invocation, const ToolchainSetup& setup) {
  std::vector<fs::path> folders = include_folders(invocation);
  add_search_path("CPATH", invocation, setup, folders);
  add_search_path("CPLUS_INCLUDE_PATH", invocation, setup, folders);
  return setup.contents.of_includes(kernel_sources(invocation), folders);
}

}  // namespace kassay
