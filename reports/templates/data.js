// A variant is its number in `rows`. A row is [suite, verdict, ...values]: positions in `suites`, `head.verdicts` and
// `values`. A value is [axis, label, its test for --only]. Line N of #details holds the rest of variant N.
const { head, items, rows, suites, values } = JSON.parse(document.getElementById("index").textContent);

const suiteOf = (variant) => suites[rows[variant][0]];
const runOf = (variant) => head.runs[suiteOf(variant).run];
const verdictOf = (variant) => head.verdicts[rows[variant][1]];
const valuesOf = (variant) => rows[variant].slice(2).map((number) => values[number]);
const paramsText = (variant) => valuesOf(variant).map(([axis, label]) => `${axis}=${label}`).join(" ");

if (head.runs.every((run) => run.compile_only)) {
  head.verdicts.find((verdict) => verdict.name === "compiled").standing = "fine";
}

// Most serious first.
const VERDICT_SIGNS = {
  wrong: "✗", flaky: "≈", crash: "C", timeout: "T", "compile-assert": "A", "compile-error": "E",
  error: "!", inconclusive: "?", compiled: "○", pass: "✓", unsupported: "–",
};
for (const verdict of head.verdicts) {
  verdict.sign = VERDICT_SIGNS[verdict.name];
  verdict.rank = Object.keys(VERDICT_SIGNS).indexOf(verdict.name);
}
const verdictNamed = (name) => head.verdicts.find((verdict) => verdict.name === name);

let detailLines;
function detailOf(variant) {
  detailLines ??= document.getElementById("details").textContent.split("\n");
  return JSON.parse(detailLines[variant]);
}

function rerunCommand(variant) {
  const selector = valuesOf(variant).map((value) => value[2]).join(" and ");
  const only = selector && `--only '${selector.replaceAll("'", "'\\''")}'`;
  return [suiteOf(variant).command, only, runOf(variant).options].filter(Boolean).join(" ");
}

const naturalOrder = new Intl.Collator("en", { numeric: true }).compare;
const compareLabels = (one, other) => one - other || naturalOrder(one, other);

// Something to lay variants out by. `labels` are in order, and `positions[variant]` is a place in them, or -1.
function makeAxis(name, labelOf) {
  const ofVariant = rows.map((row, variant) => labelOf(variant));
  const labels = [...new Set(ofVariant)].filter((label) => label !== undefined).sort(compareLabels);
  const places = new Map(labels.map((label, place) => [label, place]));
  return { name, labels, positions: Int32Array.from(ofVariant, (label) => places.get(label) ?? -1) };
}

// The brackets keep these apart from a suite's own axes.
const BUILT_IN_AXES = new Map([
  ["(suite)", (variant) => suiteOf(variant).name],
  ["(compiler)", (variant) => runOf(variant).series],
  ["(verdict)", (variant) => verdictOf(variant).name],
]);

function labelOnAxis(variant, name) {
  const row = rows[variant];
  for (let at = 2; at < row.length; ++at) {
    if (values[row[at]][0] === name) return values[row[at]][1];
  }
  return undefined;
}

const axisCache = new Map();
function axisNamed(name) {
  if (!axisCache.has(name)) {
    axisCache.set(name, makeAxis(name, BUILT_IN_AXES.get(name) ?? ((variant) => labelOnAxis(variant, name))));
  }
  return axisCache.get(name);
}

// The suites' own axes that these variants have, each with whether all of them have it.
function axesOf(variants) {
  const examples = new Map();
  for (const variant of variants) examples.set(rows[variant][0], variant);
  const counts = new Map();
  for (const variant of examples.values()) {
    for (const [axis] of valuesOf(variant)) counts.set(axis, (counts.get(axis) ?? 0) + 1);
  }
  return [...counts].map(([name, count]) => ({ name, shared: count === examples.size }));
}
