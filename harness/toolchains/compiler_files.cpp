#include "harness/toolchains/compiler_files.h"

#include <re2/re2.h>

#include <fstream>
#include <future>
#include <set>

#include "harness/support/janitor.h"
#include "harness/support/locations.h"
#include "harness/support/text.h"

namespace kassay {
namespace {

constexpr std::size_t kMostCompilerFiles = 200;
constexpr std::size_t kLargestScript = 1U << 20U;

std::string file_start(const fs::path& file) {
  std::string start(4, '\0');
  std::ifstream(file, std::ios::binary).read(start.data(), std::ssize(start));
  return start;
}

class CompilerSearch {
 public:
  explicit CompilerSearch(const ToolchainSetup& setup) : setup_(setup) {}

  void add(const fs::path& given) {
    std::error_code failure;
    const fs::path file = fs::canonical(given, failure);
    const bool is_live = file.string().starts_with("/proc/") || file.string().starts_with("/sys/");
    if (failure || is_live || !fs::is_regular_file(file) || seen_.size() >= kMostCompilerFiles ||
        !seen_.insert(file).second) {
      return;
    }
    const std::string start = file_start(file);
    const bool sourced = file.extension() == ".sh" || file.extension() == ".py";
    if (start == "\177ELF") {
      executables_.push_back(file);
    } else if ((start.starts_with("#!") || sourced || seen_.size() == 1) && fs::file_size(file) < kLargestScript) {
      follow_script(read_file(file), {given.parent_path(), file.parent_path()});
    }
  }

  // Every word that names a file: absolute, on PATH, or beside the script, as in "$(dirname "$0")/../lib/passes".
  void follow_script(std::string text, const std::vector<fs::path>& folders) {
    // What a wrapper writes, such as a log of its calls, is no part of it.
    static const RE2 kRedirection(R"re(>>?\s*("[^"\n]*"|'[^'\n]*'|[^\s;|&]+))re", RE2::Latin1);
    static const RE2 kVariable(R"re((?:\$\{?|environ(?:\.get)?[\[(]["']|getenv\(["'])([A-Za-z_]\w*))re", RE2::Latin1);
    static const RE2 kWord(R"(([^\s"'$(){}=;|&<>`,:]+))", RE2::Latin1);
    static const RE2 kQuoted(R"re(["']([^"'\n]*/[^"'\n]*)["'])re", RE2::Latin1);
    RE2::GlobalReplace(&text, kRedirection, "");
    std::string word;
    for (re2::StringPiece rest(text); RE2::FindAndConsume(&rest, kVariable, &word);) {
      variables_.insert(word);
      follow_word(setup_.variable(word).value_or(""), {});
    }
    for (const RE2* pattern : {&kWord, &kQuoted}) {
      for (re2::StringPiece rest(text); RE2::FindAndConsume(&rest, *pattern, &word);) {
        follow_word(word, folders);
      }
    }
  }

  void follow_word(const std::string& word, const std::vector<fs::path>& folders) {
    if (word.empty()) {
      return;
    }
    if (word.starts_with('/')) {
      add(word);
    } else if (!contains(word, "/")) {
      add(find_program(word, setup_.variable("PATH")).value_or(""));
    }
    for (const auto& folder : folders) {
      add(folder / fs::path(word).relative_path());
    }
  }

  // clang's back end is a library, and so may be part of any compiler.
  void add_libraries() {
    static const RE2 kLibrary(R"(=> (/[^\n]*) \(0x)", RE2::Latin1);
    const auto ldd = find_program("ldd");
    // All at once, since this is most of what a warm run does before its first launch.
    std::vector<std::future<CommandResult>> listings;
    for (std::size_t i = 0; ldd && i < executables_.size(); ++i) {
      listings.push_back(std::async(std::launch::async, run_command,
                                    Command{{*ldd, executables_[i]}, setup_.child_environment()}, kStartupSeconds));
    }
    for (auto& listing : listings) {
      const std::string output = listing.get().output;
      std::string library;
      for (re2::StringPiece rest(output); RE2::FindAndConsume(&rest, kLibrary, &library);) {
        seen_.insert(library);
      }
    }
  }

  [[nodiscard]] CompilerFiles result(std::string commands) const {
    return {{seen_.begin(), seen_.end()}, {variables_.begin(), variables_.end()}, std::move(commands)};
  }

 private:
  const ToolchainSetup& setup_;
  std::set<fs::path> seen_;
  std::set<std::string> variables_;
  std::vector<std::string> executables_;
};

}  // namespace

CompilerFiles find_compiler_files(const fs::path& program, const std::vector<std::string>& dry_run,
                                  const ToolchainSetup& setup) {
  static const RE2 kProgram(R"re((?m)^(?: |#\$ |COLLECT_GCC=)(?:"([^"\n]+)"|([^\s="]+))(?:\s|$))re", RE2::Latin1);
  static const RE2 kPlugin(R"re(-f(?:pass-)?plugin=([^\s"']+))re", RE2::Latin1);
  CompilerSearch search(setup);
  search.add(program);

  const TemporaryFolder folder;
  Command command{{program}, setup.child_environment(), folder.path()};
  command.words.insert(command.words.end(), dry_run.begin(), dry_run.end());
  // A wrapper may take the question for a compile, and hang as it does on those.
  std::string commands = run_command(command, setup.question_seconds).output;
  std::string quoted;
  std::string bare;
  for (re2::StringPiece rest(commands); RE2::FindAndConsume(&rest, kProgram, &quoted, &bare);) {
    search.follow_word(quoted + bare, {});
  }
  for (re2::StringPiece rest(commands); RE2::FindAndConsume(&rest, kPlugin, &bare);) {
    search.add(bare);
  }
  search.follow_word("ld", {});
  search.add_libraries();
  RE2::GlobalReplace(&commands, RE2(RE2::QuoteMeta(Janitor::instance().folder().string()) + R"([^\s"']*)", RE2::Latin1),
                     "");
  return search.result(commands);
}

}  // namespace kassay
