// Speculative sampling: keeps draft tokens until one is rejected, draws one more, and pads with -1.
#include <algorithm>

// Draws from what the target has beyond the draft. After the last draft token there is no draft.
int draw(const float* target, const float* draft, int vocabulary, float uniform) {
  const auto excess = [&](int token) { return std::max(target[token] - (draft ? draft[token] : 0), 0.0f); };
  float total = 0;
  for (int token = 0; token < vocabulary; ++token) {
    total += excess(token);
  }
  float below = 0;
  for (int token = 0; token < vocabulary; ++token) {
    below += excess(token);
    if (below > uniform * total) {
      return token;
    }
  }
  return vocabulary - 1;
}

extern "C" void verify(const float* draft, const int* ids, const float* uniform, const float* target, int* out,
                       int batch, int drafts, int vocabulary) {
  for (long row = 0; row < batch; ++row) {
    const auto draft_at = [&](int i) { return draft + (row * drafts + i) * vocabulary; };
    const auto target_at = [&](int i) { return target + (row * (drafts + 1) + i) * vocabulary; };
    const float* u = uniform + row * (drafts + 1);
    int* tokens = out + row * (drafts + 1);
    std::fill_n(tokens, drafts + 1, -1);
    int kept = 0;
    for (; kept < drafts; ++kept) {
      const int id = ids[row * drafts + kept];
      if (!(u[kept] * draft_at(kept)[id] < target_at(kept)[id])) {
        break;
      }
      tokens[kept] = id;
    }
    const int from = BUG ? 0 : kept;
    const float* rejected = kept < drafts ? draft_at(from) : nullptr;
    tokens[kept] = draw(target_at(from), rejected, vocabulary, u[std::min(kept + 1, drafts)]);
  }
}
