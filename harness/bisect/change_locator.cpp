#include "harness/bisect/change_locator.h"

#include <algorithm>
#include <bit>

namespace kassay {

std::vector<Change> ChangeLocator::locate(const RevisionChain& chain) {
  narrow({&chain, 0, chain.size() - 1});
  return std::move(changes_);
}

// The narrowest spans that what is already known leaves open.
std::vector<ChangeLocator::OpenSpan> ChangeLocator::open_spans(const Span& span) {
  const RevisionChain& chain = *span.chain;
  std::set<std::size_t> tried;
  for (const auto& revision : measurements_.revisions_tried(variant_)) {
    if (const auto position = chain.position_of(revision);
        position && *position >= span.low && *position <= span.high) {
      tried.insert(*position);
    }
  }
  std::vector<OpenSpan> open;
  std::vector<std::size_t> untestable;
  std::size_t last = 0;
  VariantState last_state;
  for (const auto position : tried) {
    const VariantState now = state(chain[position]);
    if (!now) {
      untestable.push_back(position);
      continue;
    }
    if (last_state && now != last_state) {
      open.push_back({{&chain, last, position}, untestable});
    }
    untestable.clear();
    last = position;
    last_state = now;
  }
  return open;
}

void ChangeLocator::narrow(const Span& span) {
  while (true) {
    const auto open = open_spans(span);
    std::optional<std::size_t> next;
    int steps_left = 0;
    for (const auto& [part, untestable] : open) {
      const auto candidate = span.chain->next_between(part.low, part.high, untestable);
      if (candidate && std::ssize(untestable) < most_untestable_) {
        next = next.value_or(*candidate);
        steps_left += static_cast<int>(std::bit_width(part.high - part.low - 1));
      }
    }
    if (!next || measurements_.stopped()) {
      for (const auto& part : open) {
        explain(part.span);
      }
      return;
    }
    state((*span.chain)[*next], steps_left);
  }
}

void ChangeLocator::explain(const Span& span) {
  const RevisionChain& chain = *span.chain;
  BranchSearch search{state(chain[span.low]), state(chain[span.high]), {chain[span.low]}, most_untestable_};
  const bool is_one_step = span.high == span.low + 1;
  if (!explain_by_merges(span, search) && !(is_one_step && explain_by_submodules(span))) {
    report(chain[span.low], chain[span.high], search.cleared);
  }
}

// Whether a branch merged within the span made the later state.
bool ChangeLocator::explain_by_merges(const Span& span, BranchSearch& search) {
  const RevisionChain& chain = *span.chain;
  for (auto position = span.low + 1; position <= span.high && search.untestable_left > 0; ++position) {
    for (const auto& parent : graph_.parents(chain[position])) {
      if (parent == chain[position - 1]) {
        continue;
      }
      via_.push_back(chain[position]);
      const bool explained = explain_by_branch(chain, position, parent, search);
      via_.pop_back();
      if (explained) {
        return true;
      }
    }
  }
  return false;
}

bool ChangeLocator::explain_by_branch(const RevisionChain& chain, std::size_t merge, const RevisionId& tip,
                                      BranchSearch& search) {
  if (state(tip) == search.earlier) {
    search.cleared.push_back(tip);
    return false;
  }
  const auto fork = graph_.merge_base(chain[merge - 1], tip);
  const auto start = fork ? testable_ancestor(*fork, search) : std::nullopt;
  if (fork && !start) {
    return false;
  }
  const RevisionChain& branch = chains_.between(start, tip);
  std::size_t top = branch.size() - 1;
  while (top > 0 && !state(branch[top])) {
    --search.untestable_left;
    top = search.untestable_left > 0 ? top - 1 : 0;
  }
  const VariantState brought = state(branch[top]);
  const auto changes_before = changes_seen_;
  if (brought != search.earlier) {
    narrow({&branch, 0, top});
  }
  const bool was_made_here = changes_seen_ > changes_before;
  if (brought == search.later && was_made_here) {
    return true;
  }
  // If the later state is as old as a start that is itself cleared, it was the merge that brought it back.
  if (brought && (brought != search.later || !fork || graph_.range(search.cleared, branch[0]).empty())) {
    search.cleared.push_back(branch[top]);
  }
  return explain_by_merges({&branch, top, branch.size() - 1}, search);
}

std::optional<RevisionId> ChangeLocator::testable_ancestor(RevisionId revision, BranchSearch& search) {
  while (!state(revision)) {
    const auto parents = graph_.parents(revision);
    if (parents.empty() || --search.untestable_left <= 0) {
      return std::nullopt;
    }
    revision = parents.front();
  }
  return revision;
}

bool ChangeLocator::explain_by_submodules(const Span& span) {
  const RevisionChain& chain = *span.chain;
  const auto steps = graph_.inside(chain[span.low], chain[span.high]);
  if (steps.empty() || state(steps.front().first) != state(chain[span.low]) ||
      state(steps.back().second) != state(chain[span.high]) ||
      !std::ranges::all_of(steps, [&](const auto& step) { return state(step.first) && state(step.second); })) {
    return false;
  }
  via_.push_back(chain[span.high]);
  for (std::size_t i = 0; i < steps.size(); ++i) {
    order_.add_inside(chain[span.high], i, steps[i].first, steps[i].second);
    const RevisionChain& inner = chains_.between(steps[i].first, steps[i].second);
    narrow({&inner, 0, inner.size() - 1});
  }
  via_.pop_back();
  return true;
}

void ChangeLocator::report(const RevisionId& before, const RevisionId& after, const std::vector<RevisionId>& cleared) {
  ++changes_seen_;
  Change change{variant_, before, after, graph_.range(cleared, after), via_};
  const auto parents = graph_.parents(after);
  if (change.suspects.size() == 1 && std::ranges::find(parents, before) != parents.end()) {
    change.suspects.clear();
    change.favoured = graph_.is_favoured(before, after);
  }
  const auto is_same = [&](const Change& other) { return other.after == after && other.suspects == change.suspects; };
  if (std::ranges::none_of(changes_, is_same)) {
    changes_.push_back(std::move(change));
  }
}

}  // namespace kassay
