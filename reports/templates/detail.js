function duration(seconds) {
  const [scale, unit] = [[1, "s"], [1e3, "ms"]].find(([factor]) => seconds * factor >= 1) ?? [1e6, "µs"];
  return `${+(seconds * scale).toPrecision(3)} ${unit}`;
}

function shareOfBound(ratio) {
  if (!Number.isFinite(+ratio)) return "∞";
  return ratio > 1 ? `${ratio < 1e9 ? grouped(+ratio) : ratio} ×` : `${+(100 * ratio).toPrecision(3)}%`;
}

// The part of the output from cell `first` to cell `last`, of `cells` over `extent`.
function span(first, last, cells, extent) {
  const [from, to] = [Math.ceil((first * extent) / cells), Math.ceil(((last + 1) * extent) / cells) - 1];
  return from === to ? `${from}` : `${from}–${to}`;
}

function errorPicture(map) {
  const spots = map.percent_wrong
    .map((percent, at) => ({ percent, row: Math.floor(at / map.grid_columns), column: at % map.grid_columns }))
    .filter((spot) => spot.percent > 0);
  if (!spots.length) return null;
  const region = (some) => {
    const range = (key) => [Math.min, Math.max].map((end) => end(...some.map((spot) => spot[key])));
    const columns = span(...range("column"), map.grid_columns, map.columns);
    if (map.rows === 1) return `elements ${columns}`;
    return `rows ${span(...range("row"), map.grid_rows, map.rows)}, columns ${columns}`;
  };
  const words = `Errors in ${map.output} (${map.rows} × ${map.columns}) lie within ${region(spots)}.`;
  const rectangles = spots.map((spot) =>
    shape("rect", { x: spot.column, y: spot.row, width: 1, height: 1, opacity: 0.35 + 0.0065 * spot.percent },
      shape("title", {}, `${region([spot])}: ${spot.percent}% wrong`)));
  const slope = Math.min(Math.max(map.rows / map.columns, 0.1), 2.5);
  const width = Math.min(340, 190 / slope);
  const picture = shape("svg", {
    viewBox: `0 0 ${map.grid_columns} ${map.grid_rows}`, preserveAspectRatio: "none",
    width, height: width * slope, role: "img", "aria-label": words,
  }, rectangles);
  const caption = element("figcaption", { class: "quiet" }, `${words} The stronger the shade, the more are wrong.`);
  return [element("h4", {}, "Where the errors lie"), element("figure", {}, picture, caption)];
}

function historyTable(variant, detail) {
  const run = runOf(variant);
  const entries = detail.past.split(";").map((packed) => {
    const [earlier, verdict, ratio, seconds] = packed.split(",");
    return { ...run.earlier[earlier], verdict: head.verdicts[verdict], ratio, seconds };
  });
  entries.push({ ...run, verdict: verdictOf(variant), ratio: detail.ratio, seconds: detail.seconds });
  const columns = [
    ["run (UTC)", (entry) => entry.started.slice(0, 16).replace("T", " ")],
    ["revision", (entry) => entry.revision && element("code", {}, entry.revision.slice(0, 10))],
    ["verdict", (entry) => badge(entry.verdict)],
    ["error / bound", (entry) => entry.ratio && shareOfBound(entry.ratio)],
    ["time", (entry) => entry.seconds && duration(+entry.seconds)],
  ].filter(([, cell]) => entries.some(cell));
  return [
    element("h4", {}, "History"),
    element("table", { class: "history" },
      element("tr", {}, columns.map(([title]) => element("th", {}, title))),
      entries.reverse().map((entry) => element("tr", {}, columns.map(([, cell]) => element("td", {}, cell(entry)))))),
  ];
}

function artifactLinks(variant, detail) {
  const folder = [runOf(variant).folder, ...detail.artifacts.split("/")].filter(Boolean);
  return ["log.txt", ...(detail.code ?? [])].map((name) =>
    [element("a", { href: `./${[...folder, name].map(encodeURIComponent).join("/")}` }, name), " "]);
}

function showDetail(variant) {
  if (variant === undefined) return show("detail");
  const detail = detailOf(variant);
  const facts = [
    ["compiler", runOf(variant).series],
    ["signature", detail.signature && element("code", {}, detail.signature)],
    ["change", detail.change],
    ["since", detail.since?.slice(0, 10)],
    ["known issue", detail.known && linkOrText(detail.known)],
    ["derived", detail.derived && (detail.trait ? `what matters is ${detail.trait}` : "not listed in the suite")],
    ["device", detail.device],
    ["inputs", detail.kind],
    ["launches", detail.launches],
    ["error / bound", detail.ratio && shareOfBound(detail.ratio)],
    ["would see an error of", detail.seen && Object.entries(detail.seen).map((entry) => entry.join(" ")).join(", ")],
    ["precision met", detail.precision],
    ["kernel time", detail.seconds && duration(+detail.seconds)],
    ["files", detail.artifacts && artifactLinks(variant, detail)],
  ].filter(([, value]) => value);
  return show("detail",
    element("h3", {}, badge(verdictOf(variant)), suiteOf(variant).name),
    element("p", { class: "params" }, paramsText(variant)),
    element("dl", {}, facts.map(([name, value]) => [element("dt", {}, name), element("dd", {}, value)])),
    detail.detail && element("pre", {}, detail.detail),
    Object.entries(detail.others ?? {}).map(([signature, text]) => element("pre", {}, `${signature}\n${text}`)),
    detail.notes?.map((note) => element("p", { class: "quiet" }, note)),
    detail.map && errorPicture(detail.map),
    detail.log && [element("h4", {}, "Output"), element("pre", {}, detail.log)],
    detail.abridged && element("p", { class: "quiet" }, "Shortened to keep the page small: see results.json."),
    detail.past && historyTable(variant, detail),
    element("h4", {}, "Rerun"),
    copyable(rerunCommand(variant)));
}
