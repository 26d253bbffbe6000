#include "harness/toolchains/user_sources.h"

#include <re2/re2.h>

#include "harness/dependencies/local_sources.h"
#include "harness/support/locations.h"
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

// What the text names. It adds what a compiler's own list lacks: option files, the links that headers were reached
// through, and places where a new header would be found. It is all there is for a compile that failed.
Dependencies named_sources(const Invocation& invocation, const Binary& binary, const ToolchainSetup& setup) {
  if (!invocation.suite->kernel.is_native()) {
    return {.hashes = Dependencies::on(invocation.suite->kernel_files(), setup.contents).hashes};
  }
  const Includes& scan = scan_kernel(invocation, setup);
  Dependencies named = Dependencies::on(scan.files, setup.contents);
  named.add(Dependencies::on(files_in_flags(invocation), setup.contents));
  for (const auto& place : scan.absent) {
    named.hashes.try_emplace(place, setup.contents.of(place));
  }
  if (!scan.complete && !binary.depends.complete) {
    named.add(Dependencies::on(headers_within(source_folders(invocation)), setup.contents));
  }
  // A compiler that asserted has found its headers, and has linked nothing.
  named.complete = named.complete && scan.complete && binary.failure == Verdict::kCompileAssert;
  return named;
}

}  // namespace

Dependencies user_sources(const Invocation& invocation, const CompilerInfo& compiler, const Binary& binary,
                          const ToolchainSetup& setup, const std::vector<fs::path>& own_folders) {
  Dependencies read = named_sources(invocation, binary, setup);
  read.hashes.insert(binary.depends.hashes.begin(), binary.depends.hashes.end());
  read.complete = read.complete || binary.depends.complete;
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
    if (in_package || depth_within(file, users) >= depth_within(file, others)) {
      sources.hashes[file] = hash;
    }
  }
  return sources;
}

bool has_shared_library(const Dependencies& sources) {
  static const RE2 kLibrary(R"(\.so(\.\d+)*$)");
  return std::ranges::any_of(
      sources.hashes, [](const auto& file) { return !file.second.empty() && RE2::PartialMatch(file.first, kLibrary); });
}

std::string inherited_search_paths() {
  std::string text;
  for (const char* variable :
       {"CPATH", "CPLUS_INCLUDE_PATH", "LIBRARY_PATH", "LD_LIBRARY_PATH", "LD_PRELOAD", "PYTHONPATH"}) {
    text += environment_value(variable).value_or("") + "\n";
  }
  return text;
}

}  // namespace kassay
