version: 1
kernel: {toolchain: host, source: flashinfer_425.cpp, entry: verify, params: {BUG: bug}}
axes:
  bug: [0, 1]
  batch: 16
  drafts: 4
  vocabulary: [128, 512]
args:
  - {name: draft, dtype: f32, shape: [batch, drafts, vocabulary], value: softmax(draft)}
  - {name: ids, dtype: i32, shape: [batch, drafts], min: 0, max: vocabulary - 1}
  - {name: uniform, dtype: f32, shape: [batch, drafts + 1], min: 0, max: 0.999}
  - {name: target, dtype: f32, shape: [batch, drafts + 1, vocabulary], value: softmax(target)}
  - {name: out, dtype: i32, shape: [batch, drafts + 1], role: out}
  - {name: batch, dtype: i32}
  - {name: drafts, dtype: i32}
  - {name: vocabulary, dtype: i32}
reference:
  p: take_along_axis(draft, ids[..., None])[..., 0]
  q: take_along_axis(target[:, :drafts], ids[..., None])[..., 0]
  kept: min(where(uniform[:, :drafts] * p < q, drafts, arange(drafts)), axis=1)
  rows: arange(batch)
  excess: relu(target - pad(draft, [[0, 0], [0, 1], [0, 0]]))[rows, kept]
  level: uniform[rows, minimum(kept + 1, drafts)] * sum(excess, axis=1)
  drawn: min(where(cumsum(excess, axis=1) > level[:, None], arange(vocabulary), vocabulary - 1), axis=1)
  place: arange(drafts + 1) - kept[:, None]
  out: where(place < 0, pad(ids, [[0, 0], [0, 1]]), where(place == 0, drawn[:, None], -1))
