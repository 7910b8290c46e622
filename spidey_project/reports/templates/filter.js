// Every place is in DATA, and only what is on show is in the document. Merely hiding the rest would cost seconds.
const BATCH = 100;
const FEW = 3;
const [controls, filter, view, kind, shown, list, note, more] =
  ["controls", "filter", "view", "kind", "shown", "findings", "note", "more"].map(id => document.getElementById(id));

const places = DATA.findings.flatMap(row => {
  const [url, verdict, kind, reason, spread, advice] = row.slice(0, 6).map(number => DATA.texts[number]);
  const [isNew, own] = row.slice(6);
  const finding = { url, verdict, reason, spread, advice, isNew, size: own.length, kinds: [verdict, kind, isNew && "new"] };
  return own.map(place => {
    const [page, text, href, often] = place.slice(0, 4).map(number => DATA.texts[number]);
    return { finding, page, text, href, often, line: place[4], column: place[5] };
  });
});

const number = count => count.toLocaleString("en");
const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
const isWeb = address => /^https?:\/\//.test(address);

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter(Boolean).flatMap((child, index) => index ? [" ", child] : [child]));
  return made;
}

const span = (className, text) => element("span", { className }, text);
const link = url => isWeb(url) ? element("a", { href: url, rel: "noreferrer" }, url) : element("code", {}, url);
const numbersOf = place => place.column ? `${place.line}:${place.column}` : place.line;
const lineOf = place => place.line && span("muted", `line\u00a0${numbersOf(place)}`);
const textOf = place => place.text && element("q", {}, place.text);
const remarks = place => [
  textOf(place), place.href && element("code", { className: "written" }, place.href), place.often && span("muted", place.often),
];
const position = place =>
  isWeb(place.page) || !place.line ? [link(place.page), lineOf(place)] : [link(`${place.page}:${numbersOf(place)}`)];
const fault = finding => [
  span(`tag ${finding.verdict}`, finding.verdict), link(finding.url), span("muted reason", finding.reason),
  finding.isNew && span("tag", "new"), finding.advice && span("suggestion", finding.advice),
];

// Fills `parent` with the first items, and makes `button` add the next.
function showInBatches(parent, button, items, render) {
  let count = 0;
  const add = size => {
    parent.append(...items.slice(count, count + size).map(render));
    count += size;
    button.hidden = count >= items.length;
  };
  parent.replaceChildren();
  button.onclick = () => add(5 * BATCH);
  add(BATCH);
}

function folded(summary, items, render) {
  const [rows, button] = [element("ul", { className: "referrers" }), element("button", { hidden: true }, "Show more")];
  const details = element("details", { open: items.length <= FEW }, element("summary", {}, summary), rows, button);
  const fill = () => showInBatches(rows, button, items, item => element("li", {}, ...render(item)));
  if (details.open) fill();
  else details.addEventListener("toggle", fill, { once: true });
  return details;
}

function linkRow([finding, own]) {
  const part = own.length < finding.size ? `${number(own.length)} of ` : "";
  const body = own[0].page === DATA.startUrls
    ? element("p", { className: "muted" }, "A start URL.")
    : folded(`Linked from ${part}${finding.spread}`, own, place => [...position(place), ...remarks(place)]);
  return element("li", {}, element("p", {}, ...fault(finding)), body);
}

function pageRow([page, own]) {
  const links = new Set(own.map(place => place.finding)).size;
  const summary = counted(links, "bad link") + (own.length > links ? `, in ${counted(own.length, "place")}` : "");
  own.sort((a, b) => a.line - b.line || a.column - b.column);
  const body = folded(summary, own, place => [lineOf(place), ...remarks(place), ...fault(place.finding)]);
  return element("li", {}, element("p", {}, link(page)), body);
}

function grouped(some, key) {
  const groups = new Map();
  for (const place of some) {
    if (!groups.has(place[key])) groups.set(place[key], []);
    groups.get(place[key]).push(place);
  }
  return [...groups];
}

function worstFirst(pages) {
  const broken = own => own.filter(place => place.finding.verdict === "broken").length;
  const ranked = pages.map(([page, own]) => [page, own, broken(own)]);
  return ranked.sort((a, b) => b[2] - a[2] || b[1].length - a[1].length);
}

// The same however a URL's letters are escaped or cased.
function searchable(text) {
  const bytes = escapes => Uint8Array.from(escapes.slice(1).split("%"), hex => parseInt(hex, 16));
  return text.replace(/(%[0-9a-f]{2})+/gi, escapes => new TextDecoder().decode(bytes(escapes))).toLowerCase();
}

function isMatch(place, wanted) {
  const { finding, page, line, text, href } = place;
  if (kind.value && !finding.kinds.includes(kind.value)) return false;
  if (!wanted) return true;
  place.words ??= searchable([finding.url, finding.verdict, finding.reason, `${page}:${line}`, text, href].join("\n"));
  return place.words.includes(wanted);
}

const pageCount = new Set(places.map(place => place.page)).size;

function update() {
  const wanted = searchable(filter.value.trim());
  const matches = places.filter(place => isMatch(place, wanted));
  const isByPage = view.value === "page";
  const rows = isByPage ? worstFirst(grouped(matches, "page")) : grouped(matches, "finding");
  showInBatches(list, more, rows, isByPage ? pageRow : linkRow);
  shown.textContent = `${number(rows.length)} of ${isByPage ? counted(pageCount, "page") : number(DATA.findings.length)}`;
  note.replaceChildren(rows.length ? "" : element("p", { className: "empty" }, "No finding matches that."));
}

for (const control of [filter, view, kind]) control.addEventListener("input", update);
if (DATA.hasSources) view.value = "page";
controls.hidden = false;
update();
