// Only a page of matches is laid out at a time, so ten thousand findings stay quick.
const PAGE = 100;
const [filter, kind, shown, more] = ["filter", "kind", "shown", "more"].map(id => document.getElementById(id));
const rows = [...document.getElementById("findings").children];
let texts, limit = PAGE;

function update() {
  const wanted = filter.value.trim().toLowerCase();
  if (wanted) texts ??= rows.map(row => row.textContent.toLowerCase());
  let matches = 0;
  rows.forEach((row, index) => {
    const matching = (!wanted || texts[index].includes(wanted))
      && (!kind.value || row.dataset.kinds.split(" ").includes(kind.value));
    const hidden = !(matching && ++matches <= limit);
    if (row.hidden !== hidden) row.hidden = hidden;
  });
  shown.textContent = `${matches.toLocaleString("en")} of ${rows.length.toLocaleString("en")}`;
  more.hidden = matches <= limit;
}

for (const control of [filter, kind]) control.addEventListener("input", () => { limit = PAGE; update(); });
more.addEventListener("click", () => { limit += 5 * PAGE; update(); });
update();
