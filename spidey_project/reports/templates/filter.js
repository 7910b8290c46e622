// Only a page of matches is in the document at a time. Merely hiding the rest costs seconds with ten thousand.
const PAGE = 100;
const [filter, kind, shown, more, list, rest] =
  ["filter", "kind", "shown", "more", "findings", "rest"].map(id => document.getElementById(id));
const rows = [...list.children, ...rest.content.children];
let texts, limit = PAGE;

function update() {
  const wanted = filter.value.trim().toLowerCase();
  if (wanted) texts ??= rows.map(row => row.textContent.toLowerCase());
  const matches = rows.filter((row, index) => (!wanted || texts[index].includes(wanted))
    && (!kind.value || row.dataset.kinds.split(" ").includes(kind.value)));
  list.replaceChildren(...matches.slice(0, limit));
  shown.textContent = `${matches.length.toLocaleString("en")} of ${rows.length.toLocaleString("en")}`;
  more.hidden = matches.length <= limit;
}

for (const control of [filter, kind]) control.addEventListener("input", () => { limit = PAGE; update(); });
more.addEventListener("click", () => { limit += 5 * PAGE; update(); });
update();
