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
                         json.at("compiler"),
                         {json.value("sources", std::map<std::string, std::string>())}});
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

std::optional<std::string> changed_source(const Dependencies& sources, const Suite& local, ContentHashes& contents) {
  const fs::path folder = local.file.parent_path();
  return sources.conflict_with(sources.found_from(folder).now(contents).relative_to(folder));
}

void Bundle::add_suite(const Suite& suite, const CompilerInfo& compiler, ContentHashes& contents) const {
  const Json sources = Dependencies::on(suite.kernel_files(), contents).relative_to(suite.file.parent_path()).hashes;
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

void Bundle::promise(const fs::path& file) const {
  const fs::path entry = folder_ / "index" / file.filename();
  if (!fs::exists(entry)) {
    write_file(entry, "");
  }
}

bool Bundle::lists(const fs::path& file) const {
  return fs::exists(folder_ / "index" / file.filename()) || fs::exists(file);
}

// Stored bundles depend on this name, and so on Invocation::binary_key, staying as they are.
fs::path Bundle::file_for(const std::string& label, const Suite& suite, const VariantKeys& keys,
                          ContentHashes& contents) const {
  const std::string& source = suite.kernel.source;
  Hasher name;
  name.add(label).add(keys.binary).add(source.starts_with('/') ? contents.of(source) : source);
  // A binary from before adapters were told of blocks serves every block.
  if (!keys.launch.empty() && !lists(folder_ / "binaries" / name.digest())) {
    name.add(keys.launch);
  }
  return folder_ / "binaries" / name.digest();
}

}  // namespace kassay
