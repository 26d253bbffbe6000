const MOST_BANDS = 32;

// Cuts the values that these variants have on an axis into at most MOST_BANDS bands of neighbours.
function bandsOf(axis, variants) {
  const used = [...new Set(variants.map((variant) => axis.positions[variant]))].sort((one, other) => one - other);
  const width = Math.ceil(used.length / MOST_BANDS);
  const labelAt = (position) => axis.labels[position] ?? "(none)";
  const labels = [];
  for (let at = 0; at < used.length; at += width) {
    const last = Math.min(at + width, used.length) - 1;
    labels.push(last === at ? labelAt(used[at]) : `${labelAt(used[at])} … ${labelAt(used[last])}`);
  }
  const bands = new Map(used.map((position, at) => [position, Math.floor(at / width)]));
  return { labels, of: (variant) => bands.get(axis.positions[variant]) };
}

// How well an axis parts the variants that pass from the others. With few values it is easier to read.
function worthOf(axis, variants) {
  const { labels, of } = bandsOf(axis, variants);
  if (labels.length < 2) return -1;
  const totals = labels.map(() => 0);
  const troubled = labels.map(() => 0);
  for (const variant of variants) {
    ++totals[of(variant)];
    troubled[of(variant)] += verdictOf(variant).standing !== "fine";
  }
  const mean = troubled.reduce((sum, count) => sum + count) / variants.length;
  const spread = totals.reduce((sum, total, at) => sum + total * (troubled[at] / total - mean) ** 2, 0);
  return spread / variants.length + 1e-6 * Math.min(labels.length, 12);
}

// The rows and columns that show most about these variants.
function tellingAxes(variants) {
  const stride = Math.ceil(variants.length / 5003);
  const sample = variants.filter((variant, at) => at % stride === 0);
  const names = axesOf(variants).filter((axis) => axis.shared).map((axis) => axis.name);
  const ranked = [...names, "(compiler)"]
    .map((name) => [name, worthOf(axisNamed(name), sample)])
    .filter(([, worth]) => worth >= 0)
    .sort((one, other) => other[1] - one[1])
    .map(([name]) => name);
  const manySuites = bandsOf(axisNamed("(suite)"), variants).labels.length > 1;
  if (manySuites || ranked.length < 2) return ["(suite)", ranked[0] ?? "(verdict)"];
  return ranked.slice(0, 2).sort((one, other) => axisNamed(other).labels.length - axisNamed(one).labels.length);
}

function heatCell(members, place, onSelect) {
  const worst = members.map(verdictOf).reduce((one, other) => (other.rank < one.rank ? other : one));
  const count = members.filter((variant) => verdictOf(variant) === worst).length;
  const label = `${place}: ${count} of ${members.length} ${worst.name}`;
  const share = count === members.length ? `${count}` : `${count}/${members.length}`;
  const cell = element("button",
    { type: "button", class: `cell ${verdictClass(worst)}`, title: label, "aria-label": label, "aria-pressed": "false" },
    element("b", {}, worst.sign), members.length > 1 && share);
  cell.addEventListener("click", () => {
    const pressed = byId("heatmap").querySelector("[aria-pressed=true]");
    pressed?.setAttribute("aria-pressed", "false");
    cell.setAttribute("aria-pressed", pressed !== cell);
    onSelect(pressed === cell ? null : { members, place });
  });
  return cell;
}

// Each cell shows its most serious verdict. `onSelect` gets a cell's variants, or null when it is let go.
function showHeatmap(variants, rowAxis, columnAxis, onSelect) {
  const down = bandsOf(rowAxis, variants);
  const across = bandsOf(columnAxis, variants);
  const cells = down.labels.map(() => across.labels.map(() => []));
  for (const variant of variants) cells[down.of(variant)][across.of(variant)].push(variant);
  const body = cells.map((line, row) =>
    element("tr", {},
      element("th", { scope: "row" }, down.labels[row]),
      line.map((members, column) => {
        const place = `${rowAxis.name} ${down.labels[row]}, ${columnAxis.name} ${across.labels[column]}`;
        return element("td", {}, members.length && heatCell(members, place, onSelect));
      })));
  const top = element("tr", {},
    element("td", { class: "quiet" }, `${rowAxis.name} \\ ${columnAxis.name}`),
    across.labels.map((label) => element("th", { scope: "col" }, label)));
  show("heatmap", variants.length && element("table", {}, top, body));
}
