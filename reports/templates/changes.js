const STATUS_SIGNS = { 0: ["fine", "✓"], 1: ["finding", "✗"], 3: ["untold", "?"], 130: ["untold", "!"] };
const UNTESTABLE = { name: "untestable", standing: "untold", sign: "?" };

function showHeader() {
  [byId("status").className, byId("status").textContent] = STATUS_SIGNS[head.status];
  show("runs", head.runs.map((run) => element("p", {}, run.description)));
  const counts = head.verdicts.map(() => 0);
  for (const row of rows) ++counts[row[1]];
  show("totals", head.verdicts.map((verdict, at) => counts[at] && badge(verdict, `${grouped(counts[at])} ${verdict.name}`)));
}

function timelineOf(steps) {
  const entries = steps.map((step) =>
    element("li", { class: step.culprit ? "culprit" : "" },
      badge(step.verdict ? verdictNamed(step.verdict) : UNTESTABLE),
      element("code", {}, step.name),
      element("span", { class: "quiet" }, step.date),
      element("span", {}, step.subject),
      step.culprit && element("strong", {}, "← changed here")));
  return element("ol", { class: "timeline" }, entries);
}

function investigationOf({ timeline, bisection, repro, issue, heading }) {
  const place = (label, folder) => folder && element("p", { class: "quiet" }, label, element("code", {}, folder));
  return [
    timeline.length && [element("h4", {}, "Bisection"), timelineOf(timeline), place("In ", bisection)],
    issue && [element("h4", {}, heading), copyable(issue)],
    place("Repro in ", repro),
  ];
}

function itemBody(item) {
  const example = item.variants[0];
  const message = item.detail ?? (example !== undefined && detailOf(example).detail);
  const unlisted = item.size - item.variants.length - item.missing.length;
  return element("div", { class: "body" },
    message && element("pre", {}, message),
    item.missing.length && element("pre", {}, item.missing.join("\n"), unlisted && `\nand ${grouped(unlisted)} more`),
    item.investigation && investigationOf(item.investigation),
    example !== undefined && [
      item.where && [element("h4", {}, "If it is out of contract"), copyable(item.where)],
      element("h4", {}, "Rerun"),
      copyable(rerunCommand(example)),
      element("p", {}, button(`Show ${counted(item.variants.length, "variant")}`, () => explore(item))),
    ]);
}

function itemCard(item) {
  const summary = element("summary", {},
    item.variants.length ? badge(verdictOf(item.variants[0])) : badge({ name: "missing", standing: "untold", sign: "∅" }),
    element("span", { class: "story" },
      element("span", {}, element("strong", {}, item.suite), " ", item.headline),
      item.signature && element("code", {}, item.signature),
      item.investigation?.conclusions.map((line) => element("span", { class: "conclusion" }, line))),
    element("span", { class: "facts quiet" },
      [counted(item.size, "variant"), ...item.facts].map((fact) => element("span", {}, linkOrText(fact)))));
  const card = element("details", { class: "item" }, summary);
  card.addEventListener("toggle", () => card.append(itemBody(item)), { once: true });
  return card;
}

function strengthRow({ suite, smallest_error, precision }) {
  return element("p", { class: "strength" },
    element("strong", {}, suite), ` ${smallest_error}`,
    precision && element("span", { class: "quiet" }, `; precision met: ${precision}`));
}

function showChanges() {
  const warnings = [...head.gaps, ...head.notices];
  const compared = head.runs.some((run) => run.earlier.length);
  const section = (title, entries, render) =>
    entries.length && [element("h2", {}, title), element("div", { class: "card" }, paged(entries, 10, render))];
  show("changes",
    section("Take note", warnings, (line) => element("p", { class: "warning" }, line)),
    head.topics.map((title, topic) => section(title, items.filter((item) => item.topic === topic), itemCard)),
    compared && !items.length && !warnings.length && element("p", { class: "quiet" }, "Nothing changed since the last run."),
    section("Smallest relative error that every pass would have seen", head.strengths, strengthRow),
    section("Not tried", head.not_tried, ({ suite, line }) => element("p", {}, element("strong", {}, suite), ` ${line}`)));
}
