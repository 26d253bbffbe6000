#include "harness/toolchains/user_sources.h"

#include <re2/re2.h>

#include "harness/dependencies/local_sources.h"
#include "harness/support/text.h"
#include "harness/toolchains/flags.h"

namespace kassay {
namespace {

constexpr std::size_t kMostGuessedHeaders = 2000;

// The length of the innermost of `folders` that holds `file`, or 0.
std::size_t depth_within(const std::string& file, const std::vector<fs::path>& folders) {
  std::size_t depth = 0;
  for (const auto& folder : folders) {
    const std::string prefix = (folder / "").lexically_normal();
    if (file.starts_with(prefix)) {
      depth = std::max(depth, prefix.size());
    }
  }
  return depth;
}

std::vector<fs::path> system_folders(const CompilerInfo& compiler, std::vector<fs::path> folders) {
  static const RE2 kInstallation(R"((.+?)/(?:targets/[^/]+/)?(?:bin|lib|lib64)/[^/]+)");
  folders.insert(folders.end(), {"/usr", "/lib", "/lib64", "/etc"});
  std::error_code unreadable;
  for (const std::string& path : {compiler.path, fs::weakly_canonical(compiler.path, unreadable).string()}) {
    if (std::string root; RE2::FullMatch(path, kInstallation, &root)) {
      folders.emplace_back(root);
    }
  }
  return folders;
}

std::vector<fs::path> source_folders(const Invocation& invocation) {
  const KernelSpec& kernel = invocation.suite->kernel;
  std::vector<fs::path> folders = include_folders(invocation);
  if (kernel.source.starts_with('/')) {
    folders.push_back(package_root(kernel.source));
  }
  return folders;
}

// An #include of a macro could name any of these.
std::vector<fs::path> headers_within(const std::vector<fs::path>& folders) {
  static const RE2 kHeader(R"(\.(h|hh|hpp|hxx|cuh|inc|inl|def))");
  std::vector<fs::path> headers;
  for (const auto& folder : folders) {
    std::error_code failure;
    fs::recursive_directory_iterator entry(folder, fs::directory_options::skip_permission_denied, failure);
    for (; entry != fs::end(entry) && headers.size() < kMostGuessedHeaders; entry.increment(failure)) {
      if (RE2::FullMatch(entry->path().extension().string(), kHeader)) {
        headers.push_back(entry->path());
      }
    }
  }
  return headers;
}

// For a compile that failed, or whose compiler cannot list what it read.
Dependencies guess_sources(const Invocation& invocation, const Binary& binary, const ToolchainSetup& setup) {
  if (!invocation.suite->kernel.is_native()) {
    return {.hashes = Dependencies::on(invocation.suite->kernel_files(), setup.contents).hashes};
  }
  const Includes& scan = scan_kernel(invocation, setup);
  Dependencies guessed = Dependencies::on(scan.files, setup.contents);
  guessed.add(Dependencies::on(files_in_flags(invocation), setup.contents));
  if (!scan.complete) {
    guessed.add(Dependencies::on(headers_within(source_folders(invocation)), setup.contents));
  }
  // A compiler that asserted has found its headers, and has linked nothing.
  guessed.complete = guessed.complete && scan.complete && binary.failure == Verdict::kCompileAssert;
  return guessed;
}

}  // namespace

Dependencies user_sources(const Invocation& invocation, const CompilerInfo& compiler, const Binary& binary,
                          const ToolchainSetup& setup, const std::vector<fs::path>& own_folders) {
  Dependencies read = binary.depends;
  if (!read.complete) {
    read = guess_sources(invocation, binary, setup);
    read.hashes.insert(binary.depends.hashes.begin(), binary.depends.hashes.end());
  }
  std::vector<fs::path> users = source_folders(invocation);
  users.push_back(invocation.suite->file.parent_path());
  const std::vector<fs::path> others = system_folders(compiler, own_folders);
  // A kernel that is named as a module lies among the installed packages.
  const std::string package = "/" + split(invocation.suite->kernel.source, '.').front();
  const bool is_module = !invocation.suite->kernel.source.starts_with('/');

  Dependencies sources{.complete = read.complete};
  for (const auto& [path, hash] : read.hashes) {
    const std::string file = fs::path(path).lexically_normal();
    const bool in_package = is_module && (contains(file + "/", package + "/") || file.ends_with(package + ".py"));
    if (!hash.empty() && (in_package || depth_within(file, users) >= depth_within(file, others))) {
      sources.hashes[file] = hash;
    }
  }
  return sources;
}

}  // namespace kassay
