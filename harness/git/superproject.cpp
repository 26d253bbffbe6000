#include "harness/git/superproject.h"

#include <fmt/format.h>

#include <algorithm>

#include "harness/support/hash.h"
#include "harness/support/text.h"

namespace kassay {
namespace {

fs::path folder_of(const Repository& repository) {
  return repository.work_tree().empty() ? repository.git_folder() : repository.work_tree();
}

// The folder that a URL names, if it is on this machine.
fs::path local_folder(std::string_view url) {
  constexpr std::string_view kScheme = "file://";
  url.remove_prefix(url.starts_with(kScheme) ? kScheme.size() : 0);
  return url.starts_with('/') ? fs::path(url) : fs::path();
}

std::vector<fs::path> places_for(const Repository& parent, const std::string& path, const SubmoduleSettings& settings) {
  std::vector<fs::path> places;
  if (!settings.name.empty()) {
    places = {parent.git_folder() / "modules" / settings.name, parent.common_folder() / "modules" / settings.name};
  }
  if (!parent.work_tree().empty()) {
    places.push_back(parent.work_tree() / path);
  }
  places.push_back(local_folder(settings.url));
  if (settings.url.starts_with('.')) {
    const fs::path origin = local_folder(parent.setting("remote.origin.url"));
    places.push_back(((origin.empty() ? folder_of(parent) : origin) / settings.url).lexically_normal());
  }
  return places;
}

std::unique_ptr<Repository> open_if_repository(const fs::path& folder) {
  try {
    return folder.empty() ? nullptr : std::make_unique<Repository>(folder, Repository::Search::kExactly);
  } catch (const UsageError&) {
    return nullptr;
  }
}

std::map<std::string, SubmoduleSettings> submodules_in(const Repository& repository,
                                                       const std::vector<TreeEntry>& entries) {
  const auto file = std::ranges::find(entries, ".gitmodules", &TreeEntry::path);
  return file == entries.end() ? std::map<std::string, SubmoduleSettings>()
                               : parse_gitmodules(repository.blob(file->object));
}

}  // namespace

Superproject::Superproject(const fs::path& folder, std::map<std::string, std::string> clones)
    : root_(folder), given_(std::move(clones)) {
  for (const auto& [path, clone] : given_) {
    if (!clone.empty()) {
      clones_.emplace(path, std::make_unique<Repository>(clone, Repository::Search::kExactly));
    }
  }
}

std::vector<SourceFile> Superproject::files(const std::string& commit, const Pins& pins) {
  std::vector<SourceFile> found;
  collect(root_, commit, "", pins, found);
  return found;
}

const Repository* Superproject::clone_with(const std::string& path, const std::string& commit) const {
  if (path.empty()) {
    return &root_;
  }
  for (auto [clone, end] = clones_.equal_range(path); clone != end; ++clone) {
    if (clone->second->has_commit(commit)) {
      return clone->second.get();
    }
  }
  return nullptr;
}

void Superproject::collect(const Repository& repository, const std::string& commit, const std::string& folder,
                           const Pins& pins, std::vector<SourceFile>& found) {
  auto entries = repository.entries(commit);
  auto submodules = submodules_in(repository, entries);
  for (auto& entry : entries) {
    const std::string path = folder + entry.path;
    if (entry.kind != EntryKind::kSubmodule) {
      found.push_back({{path, entry.kind, entry.object}, &repository});
      continue;
    }
    found.push_back({{path, entry.kind}, &repository});
    if (const auto pin = pins.find(path); pin != pins.end()) {
      entry.object = pin->second;
    }
    if (const Repository* clone = find_clone(repository, entry, path, submodules[entry.path])) {
      collect(*clone, entry.object, path + "/", pins, found);
    }
  }
}

const Repository* Superproject::find_clone(const Repository& parent, const TreeEntry& link, const std::string& path,
                                           const SubmoduleSettings& settings) {
  if (const auto given = given_.find(path); given != given_.end() && given->second.empty()) {
    return nullptr;
  }
  if (const Repository* known = clone_with(path, link.object)) {
    return known;
  }
  for (const auto& place : places_for(parent, link.path, settings)) {
    if (auto clone = open_if_repository(place); clone && clone->has_commit(link.object)) {
      return clones_.emplace(path, std::move(clone))->second.get();
    }
  }
  if (settings.name.empty() || !settings.wanted) {
    return nullptr;
  }
  throw MissingSubmodule(fmt::format(
      "submodule {0} is missing, or lacks commit {1}. Run `git -C {2} submodule update --init --recursive` and fetch "
      "that commit in it; or name a clone with --submodule {0}=DIR, or leave it out with --submodule {0}=",
      path, link.object, shell_quote(folder_of(root_).string())));
}

std::string hash_of_files(const std::vector<SourceFile>& files) {
  Hasher hasher;
  for (const auto& file : files) {
    hasher.add(file.entry.path).add(std::to_string(static_cast<int>(file.entry.kind))).add(file.entry.object);
  }
  return hasher.digest();
}

}  // namespace kassay
