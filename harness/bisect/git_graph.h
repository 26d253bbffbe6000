#pragma once

#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include "harness/bisect/revision_graph.h"
#include "harness/git/superproject.h"
#include "harness/results/bisect_results.h"

namespace kassay {

// A repository's commits, and those of its submodules in the setting of one outer commit. The id of an outer commit is
// its hash.
class GitGraph : public RevisionGraph {
 public:
  // Commits that touch `paths` are favoured.
  GitGraph(const BuildRecipe& recipe, std::vector<std::string> paths);

  [[nodiscard]] const Repository& repository() const { return project_.root(); }
  Revision revision(const RevisionId& id);
  bool uses_lfs(const RevisionId& id);

  std::vector<RevisionId> parents(const RevisionId& id) override;
  std::optional<RevisionId> merge_base(const RevisionId& one, const RevisionId& other) override;
  std::vector<RevisionId> range(const std::vector<RevisionId>& hidden, const RevisionId& tip) override;
  bool is_favoured(const RevisionId& parent, const RevisionId& child) override;
  std::vector<std::pair<RevisionId, RevisionId>> inside(const RevisionId& parent, const RevisionId& child) override;

 private:
  struct CommitInRepository {
    Revision revision;  // With no subject or date.
    const Repository* repository;
  };

  [[nodiscard]] CommitInRepository place_of(const RevisionId& id) const;
  // The same place at another of its repository's commits.
  RevisionId id_at(CommitInRepository place, const std::string& commit);
  std::vector<RevisionId> ids_at(const CommitInRepository& place, std::vector<std::string> commits);

  Superproject project_;
  std::vector<std::string> paths_;
  std::map<RevisionId, CommitInRepository> inner_places_;
  std::unordered_map<RevisionId, std::vector<RevisionId>> parents_;
};

}  // namespace kassay
