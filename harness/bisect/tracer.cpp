#include "harness/bisect/tracer.h"

#include <algorithm>
#include <bit>

namespace kassay {

std::vector<Change> Tracer::trace(const Line& line) {
  narrow({&line, 0, line.size() - 1});
  return std::move(changes_);
}

// The narrowest spans that what is already known leaves open.
std::vector<Tracer::Survey> Tracer::survey(const Span& span) {
  const Line& line = *span.line;
  std::set<std::size_t> tried;
  for (const auto& revision : evidence_.revisions_tried(variant_)) {
    if (const auto position = line.position_of(revision); position && *position >= span.low && *position <= span.high) {
      tried.insert(*position);
    }
  }
  std::vector<Survey> open;
  std::vector<std::size_t> untestable;
  std::size_t last = 0;
  State last_state;
  for (const auto position : tried) {
    const State now = state(line[position]);
    if (!now) {
      untestable.push_back(position);
      continue;
    }
    if (last_state && now != last_state) {
      open.push_back({{&line, last, position}, untestable});
    }
    untestable.clear();
    last = position;
    last_state = now;
  }
  return open;
}

void Tracer::narrow(const Span& span) {
  while (true) {
    const auto open = survey(span);
    std::optional<std::size_t> next;
    int steps_left = 0;
    for (const auto& [part, untestable] : open) {
      const auto candidate = span.line->next_between(part.low, part.high, untestable);
      if (candidate && std::ssize(untestable) < most_untestable_) {
        next = next.value_or(*candidate);
        steps_left += static_cast<int>(std::bit_width(part.high - part.low - 1));
      }
    }
    if (!next || evidence_.stopped()) {
      for (const auto& part : open) {
        explain(part.span);
      }
      return;
    }
    state((*span.line)[*next], steps_left);
  }
}

void Tracer::explain(const Span& span) {
  const Line& line = *span.line;
  Inquiry inquiry{state(line[span.low]), state(line[span.high]), {line[span.low]}, most_untestable_};
  const bool is_one_step = span.high == span.low + 1;
  if (!explain_by_merges(span, inquiry) && !(is_one_step && explain_by_submodules(span))) {
    report(line[span.low], line[span.high], inquiry.cleared);
  }
}

// Whether a branch merged within the span made the later state.
bool Tracer::explain_by_merges(const Span& span, Inquiry& inquiry) {
  const Line& line = *span.line;
  for (auto position = span.low + 1; position <= span.high && inquiry.patience > 0; ++position) {
    for (const auto& parent : history_.parents(line[position])) {
      if (parent == line[position - 1]) {
        continue;
      }
      via_.push_back(line[position]);
      const bool explained = explain_by_branch(line, position, parent, inquiry);
      via_.pop_back();
      if (explained) {
        return true;
      }
    }
  }
  return false;
}

bool Tracer::explain_by_branch(const Line& line, std::size_t merge, const RevisionId& tip, Inquiry& inquiry) {
  if (state(tip) == inquiry.earlier) {
    inquiry.cleared.push_back(tip);
    return false;
  }
  const auto fork = history_.merge_base(line[merge - 1], tip);
  const auto start = fork ? testable_ancestor(*fork, inquiry) : std::nullopt;
  if (fork && !start) {
    return false;
  }
  const Line& branch = lines_.between(start, tip);
  std::size_t top = branch.size() - 1;
  while (top > 0 && !state(branch[top])) {
    --inquiry.patience;
    top = inquiry.patience > 0 ? top - 1 : 0;
  }
  const State brought = state(branch[top]);
  const auto changes_before = changes_seen_;
  if (brought != inquiry.earlier) {
    narrow({&branch, 0, top});
  }
  const bool was_made_here = changes_seen_ > changes_before;
  if (brought == inquiry.later && was_made_here) {
    return true;
  }
  // If the later state is as old as a start that is itself cleared, it was the merge that brought it back.
  if (brought && (brought != inquiry.later || !fork || history_.range(inquiry.cleared, branch[0]).empty())) {
    inquiry.cleared.push_back(branch[top]);
  }
  return explain_by_merges({&branch, top, branch.size() - 1}, inquiry);
}

std::optional<RevisionId> Tracer::testable_ancestor(RevisionId revision, Inquiry& inquiry) {
  while (!state(revision)) {
    const auto parents = history_.parents(revision);
    if (parents.empty() || --inquiry.patience <= 0) {
      return std::nullopt;
    }
    revision = parents.front();
  }
  return revision;
}

bool Tracer::explain_by_submodules(const Span& span) {
  const Line& line = *span.line;
  const auto steps = history_.inside(line[span.low], line[span.high]);
  if (steps.empty() || state(steps.front().first) != state(line[span.low]) ||
      state(steps.back().second) != state(line[span.high]) ||
      !std::ranges::all_of(steps, [&](const auto& step) { return state(step.first) && state(step.second); })) {
    return false;
  }
  via_.push_back(line[span.high]);
  for (std::size_t i = 0; i < steps.size(); ++i) {
    chronology_.add_inside(line[span.high], i, steps[i].first, steps[i].second);
    const Line& inner = lines_.between(steps[i].first, steps[i].second);
    narrow({&inner, 0, inner.size() - 1});
  }
  via_.pop_back();
  return true;
}

void Tracer::report(const RevisionId& before, const RevisionId& after, const std::vector<RevisionId>& cleared) {
  ++changes_seen_;
  Change change{variant_, before, after, history_.range(cleared, after), via_};
  const auto parents = history_.parents(after);
  if (change.suspects.size() == 1 && std::ranges::find(parents, before) != parents.end()) {
    change.suspects.clear();
    change.favoured = history_.is_favoured(before, after);
  }
  const auto is_same = [&](const Change& other) { return other.after == after && other.suspects == change.suspects; };
  if (std::ranges::none_of(changes_, is_same)) {
    changes_.push_back(std::move(change));
  }
}

}  // namespace kassay
