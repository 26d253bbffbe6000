const FILTERS = ["series", "suite", "verdict", "topic", "search"];
const everyVariant = rows.map((row, variant) => variant);
let visible = everyVariant;

function offer(id, choices, first) {
  const options = choices.map((choice) => element("option", { value: choice }, choice));
  show(id, first && element("option", { value: "" }, first), options);
}

function variantsOfItems(test) {
  const members = new Uint8Array(rows.length);
  for (const item of items.filter(test)) {
    for (const variant of item.variants) members[variant] = 1;
  }
  return members;
}

// `axis=value` matches that value exactly. Any other word matches part of a suite's name, a value or a signature.
function searchTest(word) {
  const matches = (text) => text.toLowerCase().includes(word);
  const exact = word.includes("=");
  const inValue = values.map(([axis, label]) => (exact ? `${axis}=${label}`.toLowerCase() === word : matches(label)));
  const inSuite = suites.map((suite) => matches(suite.name));
  const inSignature = variantsOfItems((item) => matches(item.signature));
  return (variant) =>
    inSignature[variant] || inSuite[rows[variant][0]] || rows[variant].some((value, at) => at >= 2 && inValue[value]);
}

function filteredVariants() {
  const [series, suite, verdict, topic, search] = FILTERS.map((id) => byId(id).value);
  const inTopic = topic && variantsOfItems((item) => head.topics[item.topic] === topic);
  const tests = [
    series && ((variant) => runOf(variant).series === series),
    suite && ((variant) => suiteOf(variant).name === suite),
    verdict && ((variant) => verdictOf(variant).name === verdict),
    topic && ((variant) => inTopic[variant]),
    ...search.toLowerCase().split(/\s+/).filter(Boolean).map(searchTest),
  ];
  return tests.filter(Boolean).reduce((variants, test) => variants.filter(test), everyVariant);
}

function listEntry(variant) {
  const origin = [head.runs.length > 1 && runOf(variant).series, !byId("suite").value && suiteOf(variant).name];
  const entry = element("button", { type: "button", class: "entry" },
    badge(verdictOf(variant)),
    element("span", {}, element("strong", {}, origin.filter(Boolean).join("/")), " ", paramsText(variant)));
  entry.addEventListener("click", () => {
    byId("list").querySelector("[aria-current]")?.removeAttribute("aria-current");
    entry.setAttribute("aria-current", "true");
    showDetail(variant);
  });
  return entry;
}

// Lists a cell's or an item's variants, or with null all that pass the filters, the most serious first.
function showList(chosen) {
  const byRank = head.verdicts.map(() => []);
  for (const variant of chosen?.members ?? visible) byRank[verdictOf(variant).rank].push(variant);
  const variants = [].concat(...byRank);
  show("selection", counted(variants.length, "variant"), chosen && `: ${chosen.place}`);
  show("list", paged(variants, 50, listEntry));
  byId("list").scrollTop = 0;
  if (variants.length) byId("list").querySelector(".entry").click();
  else showDetail(undefined);
}

function showLayout() {
  showHeatmap(visible, axisNamed(byId("rows").value), axisNamed(byId("columns").value), showList);
  showList(null);
}

function applyFilters() {
  visible = filteredVariants();
  showLayout();
}

// Another suite has other axes.
function chooseSuite(name) {
  byId("suite").value = name;
  const variants = everyVariant.filter((variant) => !name || suiteOf(variant).name === name);
  const builtIn = [...BUILT_IN_AXES.keys()].filter((axis) => axis !== "(compiler)" || head.runs.length > 1);
  const telling = tellingAxes(variants);
  ["rows", "columns"].forEach((id, at) => {
    offer(id, [...axesOf(variants).map((axis) => axis.name), ...builtIn]);
    byId(id).value = telling[at];
  });
  applyFilters();
}

function resetFilters(suite) {
  for (const id of FILTERS) byId(id).value = "";
  chooseSuite(suite);
}

function explore(item) {
  resetFilters(suiteOf(item.variants[0]).name);
  showList({ members: item.variants, place: item.headline });
  byId("explorer").scrollIntoView();
}

function startExplorer() {
  const suiteNames = [...new Set(suites.map((suite) => suite.name))];
  const present = new Set(rows.map((row) => row[1]));
  const topics = head.topics.filter((title, topic) => items.some((item) => item.topic === topic));
  offer("series", head.runs.map((run) => run.series), "all");
  offer("suite", suiteNames, "all");
  offer("verdict", head.verdicts.filter((verdict, at) => present.has(at)).map((verdict) => verdict.name), "all");
  offer("topic", topics, "all");
  byId("series").parentElement.hidden = head.runs.length < 2;
  byId("topic").parentElement.hidden = !topics.length;
  for (const id of FILTERS) {
    byId(id).addEventListener("input", id === "suite" ? () => chooseSuite(byId("suite").value) : applyFilters);
  }
  for (const id of ["rows", "columns"]) byId(id).addEventListener("input", showLayout);
  const widest = suiteNames.length === 1 ? suiteNames[0] : "";
  byId("reset").addEventListener("click", () => resetFilters(widest));
  const firstItem = items.find((item) => item.variants.length);
  resetFilters(firstItem ? suiteOf(firstItem.variants[0]).name : widest);
}

showHeader();
showChanges();
byId("explorer").hidden = !rows.length;
startExplorer();
