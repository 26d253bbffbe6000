#include "harness/toolchains/bundle.h"

#include <fmt/format.h>

#include <cstring>

#include "harness/results/results_json.h"
#include "harness/support/error.h"
#include "harness/support/hash.h"

namespace kassay {

Bundle Bundle::open(const fs::path& folder) {
  const Json manifest = Json::parse(read_file_if_present(folder / "bundle.json").value_or(""), nullptr, false);
  if (!manifest.is_object() || !manifest.contains("version")) {
    throw UsageError(folder.string() + ": this is not a bundle, or its bundle.json is damaged");
  }
  if (manifest["version"] != kBundleVersion) {
    throw UsageError(
        fmt::format("{}: this bundle is of version {}, and this kassay reads version {}: use a newer release",
                    folder.string(), dump_json(manifest["version"]), kBundleVersion));
  }
  return Bundle(fs::absolute(folder));
}

Bundle Bundle::open_or_create(const fs::path& folder) {
  if (!is_bundle(folder)) {
    write_file(folder / "bundle.json", dump_json({{"version", kBundleVersion}}) + "\n");
  }
  return open(folder);
}

std::vector<Bundle::Part> Bundle::parts() const {
  std::vector<Part> parts;
  std::error_code none_yet;
  for (const auto& entry : fs::directory_iterator(folder_ / "labels", none_yet)) {
    try {
      if (entry.path().extension() == ".json") {
        const Json json = Json::parse(read_file(entry.path()));
        parts.push_back({json.at("suite"),
                         folder_ / "files" / fs::path(json.at("file").get<std::string>()).relative_path(),
                         json.at("compiler"), json.value("sources", std::map<std::string, std::string>())});
      }
    } catch (const std::exception& error) {
      throw UsageError(fmt::format("{}: this part of the bundle is damaged: {}", entry.path().string(), error.what()));
    }
  }
  for (const auto& entry : fs::directory_iterator(folder_ / "index", none_yet)) {
    const fs::path label = folder_ / "labels" / entry.path().filename();
    if (label.extension() == ".json" && !fs::exists(label)) {
      throw UsageError(fmt::format("{}: this bundle is incomplete: {} is missing", folder_.string(), label.string()));
    }
  }
  std::ranges::sort(parts, [](const Part& a, const Part& b) {
    const int order = strverscmp(a.compiler.label.c_str(), b.compiler.label.c_str());
    return order != 0 ? order < 0 : a.suite < b.suite;
  });
  return parts;
}

std::optional<std::string> Bundle::Part::changed_source(const Suite& local, ContentHashes& contents) const {
  for (const auto& [name, hash] : sources) {
    if (const auto now = contents.of((local.file.parent_path() / name).lexically_normal());
        !now.empty() && now != hash) {
      return name;
    }
  }
  return std::nullopt;
}

void Bundle::add_suite(const Suite& suite, const CompilerInfo& compiler, ContentHashes& contents) const {
  Json sources = Json::object();
  for (const auto& file : suite.kernel_files()) {
    sources[file.lexically_relative(suite.file.parent_path())] = contents.of(file);
  }
  std::vector<fs::path> files = suite.data_files();
  files.insert(files.end(), {suite.file, suite.kernel.source, suite.kernel.adapter,
                             suite.kernel.call ? suite.kernel.call->file : ""});
  for (const auto& file : files) {
    if (file.is_absolute()) {
      write_file(folder_ / "files" / file.lexically_normal().relative_path(), read_file(file));
    }
  }
  const std::string name = Hasher().add(compiler.label).add(suite.name).digest() + ".json";
  write_file(
      folder_ / "labels" / name,
      dump_json({{"suite", suite.name}, {"file", suite.file.string()}, {"compiler", compiler}, {"sources", sources}},
                1) +
          "\n");
  write_file(folder_ / "index" / name, "");
}

void Bundle::add(const std::string& label, const Invocation& invocation, Binary binary, ContentHashes& contents) const {
  binary.depends.reset();
  write_file(file_for(label, invocation, contents), serialise(binary));
}

void Bundle::promise(const std::string& label, const Invocation& invocation, ContentHashes& contents) const {
  const fs::path entry = folder_ / "index" / file_for(label, invocation, contents).filename();
  if (!fs::exists(entry)) {
    write_file(entry, "");
  }
}

bool Bundle::lists(const std::string& label, const Invocation& invocation, ContentHashes& contents) const {
  const fs::path file = file_for(label, invocation, contents);
  return fs::exists(folder_ / "index" / file.filename()) || fs::exists(file);
}

// Stored bundles depend on this name, and so on Invocation::binary_key, staying as they are.
fs::path Bundle::file_for(const std::string& label, const Invocation& invocation, ContentHashes& contents) const {
  const std::string& source = invocation.suite->kernel.source;
  return folder_ / "binaries" /
         Hasher()
             .add(label)
             .add(invocation.binary_key())
             .add(source.starts_with('/') ? contents.of(source) : source)
             .digest();
}

}  // namespace kassay
