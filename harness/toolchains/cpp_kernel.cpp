#include "harness/toolchains/cpp_kernel.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <array>

#include "harness/support/hash.h"
#include "harness/support/text.h"
#include "harness/toolchains/diagnostics.h"

namespace kassay {
namespace {

// The flags, with the words of each `@file` after it.
std::vector<std::string> flags_in_effect(const Invocation& invocation) {
  static const RE2 kFlag(R"re("([^"]*)"|'([^']*)'|(\S+))re", RE2::Latin1);
  constexpr std::size_t kMostFlags = 10'000;  // A file may name itself.
  std::vector<std::string> flags = invocation.kernel.flags;
  for (std::size_t i = 0; i < flags.size() && flags.size() < kMostFlags; ++i) {
    const std::string text =
        flags[i].starts_with('@')
            ? read_file_if_present(invocation.suite->file.parent_path() / flags[i].substr(1)).value_or("")
            : "";
    std::array<std::string, 3> forms;
    std::size_t at = i;
    for (re2::StringPiece rest(text); RE2::FindAndConsume(&rest, kFlag, forms.data(), &forms[1], &forms[2]);) {
      flags.insert(flags.begin() + ++at, forms[0] + forms[1] + forms[2]);
    }
  }
  return flags;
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

// Objects, archives, option files and the libraries of -l.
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

// The prerequisites in a make rule, less the compile's own temporary files.
std::vector<fs::path> prerequisites(const std::string& rule, const fs::path& folder, const fs::path& scratch) {
  static const RE2 kWord(R"(((?:\\[ #]|[^\s\\]|\\[^\s])+))", RE2::Latin1);
  std::vector<fs::path> files;
  std::string word;
  for (re2::StringPiece rest(rule); RE2::FindAndConsume(&rest, kWord, &word);) {
    const fs::path file = folder / replace_all(replace_all(replace_all(word, "\\ ", " "), "\\#", "#"), "$$", "$");
    if (!word.ends_with(':') && file.parent_path() != scratch) {
      files.push_back(file);
    }
  }
  return files;
}

}  // namespace

std::vector<std::pair<std::string, std::string>> kernel_macros(const Invocation& invocation, Language language) {
  std::vector<std::pair<std::string, std::string>> macros;
  for (const auto& param : invocation.kernel.params.items()) {
    if (!param.value().is_null()) {
      macros.emplace_back(param.key(), replace_all(spell(param.value(), language), "\n", " "));
    }
  }
  return macros;
}

bool mentions_dtype(const Invocation& invocation, DType dtype, Language language) {
  const std::string name = spell_dtype(dtype, language);
  const auto has_name = [&](const std::string& text) { return contains(text, name); };
  return has_name(invocation.kernel.entry) || std::ranges::any_of(invocation.kernel.flags, has_name) ||
         std::ranges::any_of(kernel_macros(invocation, language),
                             [&](const auto& macro) { return has_name(macro.second); });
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
  static const RE2 kSourceFile(R"(.*\.(c|cc|cpp|cxx|cu))");
  std::ranges::copy_if(files_in_flags(invocation), std::back_inserter(sources),
                       [](const fs::path& file) { return RE2::FullMatch(file.string(), kSourceFile); });
  std::error_code ignored;
  std::erase_if(sources, [&](const fs::path& path) { return !fs::is_regular_file(path, ignored); });
  return sources;
}

std::string includes_digest(const Invocation& invocation, ContentHashes& contents) {
  return contents.of_includes(kernel_sources(invocation), include_folders(invocation)).digest;
}

std::string cuda_translation_unit(const Invocation& invocation) {
  std::string text;
  for (const auto& [dtype, header] :
       {std::pair{DType::kF16, "fp16"}, {DType::kBF16, "bf16"}, {DType::kE4M3, "fp8"}, {DType::kE5M2, "fp8"}}) {
    text += mentions_dtype(invocation, dtype, Language::kCudaCpp) ? fmt::format("#include <cuda_{}.h>\n", header) : "";
  }
  for (const auto& [name, value] : kernel_macros(invocation, Language::kCudaCpp)) {
    text += fmt::format("#ifndef {0}\n#define {0} {1}\n#endif\n", name, value);
  }
  return text + fmt::format("#include \"{}\"\n", invocation.suite->kernel.source);
}

std::string cpp_cache_key(const CompileJob& job, const CompilerInfo& compiler, const std::string& includes_digest,
                          ContentHashes& contents) {
  const Invocation& invocation = job.invocation;
  Hasher key;
  key.add(compiler.identity)
      .add(invocation.binary_key())
      .add(job.arch)
      .add(job.purpose == Purpose::kCode ? "code" : "binary");
  key.add(includes_digest)
      .add(invocation.suite->file.parent_path().string())
      .add(dump_json(plan_parameters(invocation)));
  for (const auto& folder : invocation.suite->kernel.include) {
    key.add(folder.string());
  }
  for (const auto& file : files_in_flags(invocation)) {
    key.add(contents.of(file));
  }
  return key.digest();
}

Binary run_compiler(std::vector<std::string> words, const Invocation& invocation, const fs::path& output,
                    const fs::path& rule, const ToolchainSetup& setup) {
  const fs::path folder = invocation.suite->file.parent_path();
  words.insert(words.end(), invocation.kernel.flags.begin(), invocation.kernel.flags.end());
  words.insert(words.end(), {"-o", output});
  const CommandResult run = run_command({words, setup.child_environment(), folder}, setup.settings.timeout);
  if (!run.ending.succeeded()) {
    return diagnose_compile(run.ending, run.output);
  }
  auto contents = read_file_if_present(output);
  if (!contents) {
    return failed_binary(Verdict::kError, "the compiler reported success, but wrote nothing", run.output);
  }
  Binary binary{.log = run.output, .files = {{output.filename(), std::move(*contents)}}};
  if (const auto text = read_file_if_present(rule)) {
    binary.depends = hash_dependencies(prerequisites(*text, folder, output.parent_path()), setup.contents);
  }
  return binary;
}

Json plan_parameters(const Invocation& invocation) {
  Json parameters = Json::array();
  for (const auto& arg : invocation.args) {
    if (arg.spec->role != Role::kHidden) {
      parameters.push_back({{"arg", arg.name()}});
    }
  }
  return parameters;
}

}  // namespace kassay
