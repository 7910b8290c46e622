// Every page works without this script. It only saves reloads.

async function fetchPage(url) {
  const response = await fetch(url);
  if (response.status === 401 || response.status === 404) location.assign(url);
  if (!response.ok) throw new Error(response.statusText);
  return new DOMParser().parseFromString(await response.text(), "text/html");
}

const kindOf = node => `${node.nodeName} ${node.dataset?.key ?? ""}`;

// Changes `node` to be like `fresh`. What stays is not replaced, so it keeps the focus, a selection or a click.
function update(node, fresh) {
  if (node.isEqualNode(fresh)) return;
  if (node.nodeType !== Node.ELEMENT_NODE) return void (node.data = fresh.data);
  for (const name of node.getAttributeNames()) if (!fresh.hasAttribute(name)) node.removeAttribute(name);
  for (const { name, value } of fresh.attributes) node.setAttribute(name, value);
  const unused = [...node.childNodes];
  const children = [...fresh.childNodes].map(child => {
    const index = unused.findIndex(each => kindOf(each) === kindOf(child));
    if (index < 0) return child;
    const [kept] = unused.splice(index, 1);
    update(kept, child);
    return kept;
  });
  for (const child of unused) {
    if (child.matches?.("[data-stays-in-focus]") && child.contains(document.activeElement)) children.push(child);
    else child.remove();
  }
  children.forEach((child, index) => {
    if (node.childNodes[index] !== child) node.insertBefore(child, node.childNodes[index] ?? null);
  });
}

function restoreFocus(focused, live) {
  if (document.activeElement === focused) return;
  live.tabIndex = -1;
  (focused.isConnected ? focused : live).focus({ preventScroll: true });
}

async function keepLive(live) {
  const began = Date.now();
  try {
    if (!document.hidden) {
      const fresh = (await fetchPage(live.dataset.source ?? location.href.split("#")[0])).getElementById("live");
      if (!fresh || fresh.dataset.state !== live.dataset.state) return location.reload();
      const focused = live.contains(document.activeElement) && document.activeElement;
      if (focused === live) fresh.tabIndex = -1;
      update(live, fresh);
      if (focused) restoreFocus(focused, live);
    }
  } catch {
    live.classList.add("stale");
  }
  // Counting a large crawl takes a while, and must not slow it.
  if (live.dataset.every) setTimeout(keepLive, Math.max(1000 * live.dataset.every, 5 * (Date.now() - began)), live);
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

// Marks are sent one after another, so that two presses of a key arrive in their order.
let marking = Promise.resolve();
document.addEventListener("submit", event => {
  const { target: form, submitter: button } = event;
  if (!form.matches(".mark")) return;
  event.preventDefault();
  const body = new URLSearchParams({ [button.name]: button.value });
  button.ariaPressed = button.value;
  button.value = button.value !== "true";
  marking = marking.then(async () => {
    const response = await fetch(form.action, { method: "POST", body, keepalive: true });
    if (!response.ok) throw new Error(response.statusText);
  }).then(recount, () => location.reload());
});

function recount() {
  const folders = document.querySelector("#shelves ul");
  if (folders) fetchPage(location.href).then(page => update(folders, page.querySelector("#shelves ul")), () => {});
}

const stories = [...document.querySelectorAll(".stories > li")];

// The keys act on the open story, or on the one of the list that has the focus.
document.addEventListener("keydown", event => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches("input, select, textarea")) return;
  const story = document.querySelector("article") ?? stories.find(each => each.contains(document.activeElement));
  const button = { m: "[name=is_read]", s: "[name=is_starred]", o: ".stories h2 a" }[event.key];
  if (button) return story?.querySelector(button)?.click();
  const way = { j: "next", k: "prev" }[event.key];
  if (!way) return;
  if (!stories.length) return document.querySelector(`[data-story=${way}]`)?.click();
  const wanted = stories[story ? stories.indexOf(story) + (way === "next" ? 1 : -1) : 0];
  if (wanted) return choose(wanted);
  const page = document.querySelector(`a[rel=${way}]`);
  if (page) location.assign(page.href + (way === "next" ? "#story-1" : "#last"));
});

function choose(story) {
  story?.querySelector("h2 a").focus({ preventScroll: true });
  story?.scrollIntoView({ block: "nearest" });
}

// Back leads to the story that was opened, or to the one above it if it has left the list of the unread.
const linkOf = story => story.querySelector("h2 a").href;
stories.forEach((story, place) => story.querySelector("h2 a").addEventListener("click", () => {
  history.replaceState({ link: linkOf(story), place }, "");
}));
addEventListener("pageshow", () => {
  const { link, place } = history.state ?? {};
  if (link) choose(stories.find(each => linkOf(each) === link) ?? stories[place - 1]);
  else choose(location.hash === "#last" ? stories.at(-1) : stories.find(each => `#${each.id}` === location.hash));
});

// On a phone the folders scroll within a few rows.
const shelf = document.querySelector("#shelves [aria-current]");
if (shelf) shelf.closest("ul").scrollTop = shelf.offsetTop - shelf.closest("ul").offsetTop - shelf.offsetHeight;

const live = document.getElementById("live");
if (live?.dataset.every) setTimeout(keepLive, 300, live);

// A preset ticks its own boxes, but for those that were changed by hand, now or in the run that is edited.
const changedByHand = new Set();
document.getElementById("crawl-form")?.addEventListener("change", ({ target, currentTarget: form }) => {
  if (target.name !== "preset") return void changedByHand.add(target);
  const { preset, ticked_for: tickedFor } = form.elements;
  const before = JSON.parse([...preset].find(each => each.value === tickedFor.value).dataset.ticked);
  const ticked = JSON.parse(target.dataset.ticked);
  for (const box of form.querySelectorAll("[type=checkbox]")) {
    if (box.checked !== before.includes(box.name)) changedByHand.add(box);
    if (!changedByHand.has(box)) box.checked = ticked.includes(box.name);
  }
  tickedFor.value = target.value;
  for (const [name, hint] of Object.entries(JSON.parse(target.dataset.hints))) form.elements[name].placeholder = hint;
});

// The server never sees a link's fragment.
const wanted = document.querySelector("[name=wanted]");
if (wanted && !wanted.value.includes("#")) wanted.value += location.hash;

const zone = document.getElementById("zone");
if (zone) zone.value ||= Intl.DateTimeFormat().resolvedOptions().timeZone;
