#include "harness/toolchains/compiler_command.h"

#include <re2/re2.h>

#include <fstream>
#include <set>

#include "harness/support/text.h"
#include "harness/toolchains/diagnostics.h"
#include "harness/toolchains/flags.h"

namespace kassay {
namespace {

constexpr const char* kCompilerRule = "compiler.d";
constexpr const char* kLinkerRule = "linker.d";

std::string unescaped_for_make(const std::string& word) {
  return replace_all(replace_all(replace_all(word, "\\ ", " "), "\\#", "#"), "$$", "$");
}

std::set<fs::path> compiler_prerequisites(const std::string& rule, const fs::path& folder) {
  static const RE2 kWord(R"(((?:\\[ #]|[^\s\\]|\\[^\s])+))", RE2::Latin1);
  std::set<fs::path> files;
  std::string word;
  for (re2::StringPiece rest(rule); RE2::FindAndConsume(&rest, kWord, &word);) {
    if (!word.ends_with(':')) {
      files.insert(folder / unescaped_for_make(word));
    }
  }
  return files;
}

// GNU ld escapes no spaces, but every linker repeats each file on a line of its own, as an empty rule.
std::set<fs::path> linker_prerequisites(const std::string& rule, const fs::path& folder) {
  std::set<fs::path> files;
  for (const auto& line : split(rule, '\n')) {
    if (line.ends_with(':')) {
      files.insert(folder / unescaped_for_make(line.substr(0, line.size() - 1)));
    }
  }
  return files;
}

// Its members lie in files of their own, which a linker does not list.
bool is_thin_archive(const fs::path& file) {
  std::string heading;
  return file.extension() == ".a" && std::getline(std::ifstream(file), heading) && heading == "!<thin>";
}

class FilesRead {
 public:
  FilesRead(const Invocation& invocation, const ToolchainSetup& setup, fs::path scratch)
      : invocation_(invocation), setup_(setup), scratch_(std::move(scratch)) {}

  [[nodiscard]] Dependencies by_compiler() const {
    const auto rule = read_file_if_present(scratch_ / kCompilerRule);
    if (!rule) {
      return {};
    }
    Dependencies read = lasting(compiler_prerequisites(*rule, folder()));
    // With several sources the rule tells of the last alone, and it never tells what the assembler read.
    const Includes& scan = scan_kernel(invocation_, setup_);
    if ((!scan.complete && has_several_sources()) || std::ranges::any_of(scan.files, feeds_assembler)) {
      read.complete = false;
    }
    return read;
  }

  [[nodiscard]] Dependencies by_linker() const {
    const std::set<fs::path> files =
        linker_prerequisites(read_file_if_present(scratch_ / kLinkerRule).value_or(""), folder());
    Dependencies read = lasting(files);
    if (files.empty() || std::ranges::any_of(files, is_thin_archive)) {
      read.complete = false;
    }
    // A library that turns up earlier on the search path would be taken instead.
    for (const auto& place : library_folders(invocation_, setup_)) {
      for (const auto& file : files) {
        if (file.extension() == ".a" || file.extension() == ".so") {
          for (const char* extension : {".a", ".so"}) {
            const fs::path rival = (place / file.filename()).replace_extension(extension);
            read.hashes.try_emplace(rival, setup_.contents.of(rival));
          }
        }
      }
    }
    return read;
  }

 private:
  [[nodiscard]] fs::path folder() const { return invocation_.suite->file.parent_path(); }

  static bool feeds_assembler(const fs::path& file) {
    static const RE2 kDirective(R"(\.(incbin|include)\s*\\?")", RE2::Latin1);
    return RE2::PartialMatch(read_file_if_present(file).value_or(""), kDirective);
  }

  [[nodiscard]] bool has_several_sources() const { return kernel_sources(invocation_).size() > 1; }

  // Less the compile's own temporary files.
  [[nodiscard]] Dependencies lasting(const std::set<fs::path>& files) const {
    const std::string temporary = folder() / setup_.child_environment().at("TMPDIR");
    std::vector<fs::path> kept;
    for (const auto& file : files) {
      std::error_code unreadable;
      const bool was_temporary = file.string().starts_with(temporary) && !fs::exists(file, unreadable);
      if (file.parent_path() != scratch_ && !was_temporary) {
        kept.push_back(file);
      }
    }
    return Dependencies::on(kept, setup_.contents);
  }

  const Invocation& invocation_;
  const ToolchainSetup& setup_;
  fs::path scratch_;
};

}  // namespace

Binary CompilerCommand::run(const std::vector<std::string>& words, const CompileJob& job, const fs::path& output) {
  const Invocation& invocation = job.invocation;
  const fs::path scratch = output.parent_path();
  const bool links = output.extension() == ".so";
  const bool asks_linker = links && linker_lists_files_;
  Command command{words, setup_.child_environment(), invocation.suite->file.parent_path()};
  command.words.insert(command.words.end(), {"-MD", "-MF", scratch / kCompilerRule});
  if (asks_linker) {
    command.words.insert(command.words.end(), {"-Xlinker", "--dependency-file=" + (scratch / kLinkerRule).string()});
  }
  command.words.insert(command.words.end(), invocation.kernel.flags.begin(), invocation.kernel.flags.end());
  command.words.insert(command.words.end(), {"-o", output});

  const CommandResult compiled = run_command(command, job.timeout);
  if (!compiled.ending.succeeded()) {
    static const RE2 kUnknownOption(R"((unrecognized|unknown).*--dependency-file|--dependency-file.*: unknown)",
                                    RE2::Latin1);
    if (asks_linker && RE2::PartialMatch(compiled.output, kUnknownOption)) {
      linker_lists_files_ = false;
      return run(words, job, output);
    }
    return diagnose_compile(compiled.ending, compiled.output, job.arch);
  }
  auto contents = read_file_if_present(output);
  if (!contents) {
    return failed_binary(Verdict::kError, "the compiler reported success, but wrote nothing", compiled.output);
  }
  const FilesRead read(invocation, setup_, scratch);
  Binary binary{
      .log = compiled.output, .files = {{output.filename(), std::move(*contents)}}, .depends = read.by_compiler()};
  if (links) {
    binary.depends.add(read.by_linker());
  }
  return binary;
}

}  // namespace kassay
