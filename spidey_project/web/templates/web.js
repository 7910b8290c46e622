// Every page works without this script. It only saves reloads.

async function fetchPage(url) {
  const response = await fetch(url);
  if (!response.ok) throw new Error(response.statusText);
  return new DOMParser().parseFromString(await response.text(), "text/html");
}

async function keepLive(live) {
  const began = Date.now();
  try {
    const fresh = document.hidden ? live : (await fetchPage(location.href)).getElementById("live");
    if (fresh?.dataset.state !== live.dataset.state) return location.reload();
    // Replacing the links would take the keyboard's focus from one of them.
    if (fresh !== live && !live.contains(document.activeElement)) live.replaceChildren(...fresh.childNodes);
    live.classList.remove("stale");
  } catch {
    live.classList.add("stale");
  }
  // Counting a large crawl takes a while, and must not slow it.
  setTimeout(keepLive, Math.max(700, 5 * (Date.now() - began)), live);
}

const levelOf = async url => [...(await fetchPage(url)).querySelector(".tree").children];

document.addEventListener("toggle", async ({ target }) => {
  const url = target.dataset.branch;
  if (!url || !target.open) return;
  target.querySelector(".tree").replaceChildren(...await levelOf(url));
  delete target.dataset.branch;
}, true);

document.addEventListener("click", async event => {
  if (!event.target.matches("[data-more]")) return;
  event.preventDefault();
  const rows = await levelOf(event.target.href);
  event.target.parentElement.replaceWith(...rows);
  rows[0].querySelector("a")?.focus();
});

const live = document.getElementById("live");
if (live) setTimeout(keepLive, 300, live);
