// All data enters the page through these, as text nodes and attributes. Nothing is ever parsed as markup.
function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else node.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity)) {
    if (child) node.append(child);
  }
  return node;
}

const element = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);
const shape = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const byId = (id) => document.getElementById(id);

function show(id, ...children) {
  byId(id).replaceChildren();
  fill(byId(id), {}, children);
}

const grouped = (count) => count.toLocaleString("en");
const counted = (count, noun) => `${grouped(count)} ${noun}${count === 1 ? "" : "s"}`;
const button = (label, click) => element("button", { type: "button", click }, label);
const verdictClass = (verdict) => `${verdict.standing} ${verdict.name}`;

function badge(verdict, label = verdict.name) {
  const sign = element("b", { "aria-hidden": "true" }, verdict.sign);
  return element("span", { class: `badge ${verdictClass(verdict)}` }, sign, label);
}

const linkOrText = (text) => (/^https?:\/\/\S+$/.test(text) ? element("a", { href: text, rel: "noreferrer" }, text) : text);

function copyable(text) {
  const block = element("pre", {}, text);
  // Over plain HTTP there is no navigator.clipboard.
  const copy = button("Copy", async () => {
    getSelection().selectAllChildren(block);
    const copied = await navigator.clipboard?.writeText(text).then(() => true, () => false);
    copy.textContent = copied || document.execCommand("copy") ? "Copied" : "Selected";
  });
  return element("div", { class: "copyable" }, block, copy);
}

// Shows `step` entries at a time, so that a list of any length opens at once.
function paged(entries, step, render) {
  const list = element("div");
  const more = button("", () => extend());
  more.className = "more";
  function extend() {
    fill(list, {}, entries.slice(list.children.length, list.children.length + step).map(render));
    const left = entries.length - list.children.length;
    more.textContent = `Show more (${grouped(left)} left)`;
    more.hidden = left === 0;
  }
  extend();
  return [list, more];
}
