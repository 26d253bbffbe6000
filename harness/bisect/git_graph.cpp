#include "harness/bisect/git_graph.h"

#include "harness/bisect/build_command.h"
#include "harness/git/export.h"

namespace kassay {

GitGraph::GitGraph(const BuildRecipe& recipe, std::vector<std::string> paths)
    : project_(recipe.repo, recipe.submodules), paths_(std::move(paths)) {}

GitGraph::CommitInRepository GitGraph::place_of(const RevisionId& id) const {
  const auto inner = inner_places_.find(id);
  return inner != inner_places_.end() ? inner->second : CommitInRepository{{.commit = id}, &project_.root()};
}

RevisionId GitGraph::id_at(CommitInRepository place, const std::string& commit) {
  Revision& revision = place.revision;
  if (revision.submodule.empty()) {
    return commit;
  }
  revision.commit = revision.pins[revision.submodule] = commit;
  RevisionId id = revision.superproject + " " + revision.submodule;
  for (const auto& [path, pin] : revision.pins) {
    id.append(" ").append(path).append("=").append(pin);
  }
  inner_places_.try_emplace(id, std::move(place));
  return id;
}

std::vector<RevisionId> GitGraph::ids_at(const CommitInRepository& place, std::vector<std::string> commits) {
  for (auto& commit : commits) {
    commit = id_at(place, commit);
  }
  return commits;
}

Revision GitGraph::revision(const RevisionId& id) {
  auto [revision, repository] = place_of(id);
  const CommitInfo info = repository->describe(revision.commit);
  revision.subject = info.subject;
  revision.date = info.date;
  return revision;
}

bool GitGraph::uses_lfs(const RevisionId& id) { return kassay::uses_lfs(project_.files(id)); }

std::vector<RevisionId> GitGraph::parents(const RevisionId& id) {
  if (!parents_.contains(id)) {
    const CommitInRepository place = place_of(id);
    parents_.emplace(id, ids_at(place, place.repository->describe(place.revision.commit).parents));
  }
  return parents_.at(id);
}

std::optional<RevisionId> GitGraph::merge_base(const RevisionId& one, const RevisionId& other) {
  const CommitInRepository place = place_of(other);
  const auto base = place.repository->merge_base(place_of(one).revision.commit, place.revision.commit);
  return base ? std::optional(id_at(place, *base)) : std::nullopt;
}

std::vector<RevisionId> GitGraph::range(const std::vector<RevisionId>& hidden, const RevisionId& tip) {
  std::vector<std::string> hidden_commits;
  hidden_commits.reserve(hidden.size());
  for (const auto& id : hidden) {
    hidden_commits.push_back(place_of(id).revision.commit);
  }
  const CommitInRepository place = place_of(tip);
  return ids_at(place, place.repository->range(hidden_commits, place.revision.commit));
}

bool GitGraph::is_favoured(const RevisionId& parent, const RevisionId& child) {
  return !paths_.empty() && !inner_places_.contains(child) && repository().differs_in(parent, child, paths_);
}

std::vector<std::pair<RevisionId, RevisionId>> GitGraph::inside(const RevisionId& parent, const RevisionId& child) {
  const auto [outer, outer_repository] = place_of(child);
  auto moves = outer_repository->submodule_moves(place_of(parent).revision.commit, outer.commit);
  if (moves.empty()) {
    return {};
  }
  // Listing the files is what finds the clones.
  project_.files(built_name(outer), outer.pins);
  Revision inner{.superproject = built_name(outer), .pins = outer.pins};
  for (auto& move : moves) {
    move.path = (fs::path(outer.submodule) / move.path).string();
    inner.pins[move.path] = move.from;
  }
  std::vector<std::pair<RevisionId, RevisionId>> steps;
  for (const auto& move : moves) {
    const Repository* clone = project_.clone_with(move.path, move.to);
    // A move backwards or sideways has no commit inside to blame. The search then sees that the steps fall short.
    if (clone != nullptr && clone->has_commit(move.from) && clone->merge_base(move.from, move.to) == move.from) {
      inner.submodule = move.path;
      steps.emplace_back(id_at({inner, clone}, move.from), id_at({inner, clone}, move.to));
      inner.pins[move.path] = move.to;
    }
  }
  return steps;
}

}  // namespace kassay
