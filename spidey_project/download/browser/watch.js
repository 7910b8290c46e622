// Runs before a page's own scripts. It notes whether the page is still changing, and takes away what can't be routed.
(() => {
  const LOOK_MS = 200;
  // A longer timer is a carousel or a poll, and so is one that keeps setting another.
  const LONGEST_TIMER_MS = 2000;
  const LONGEST_CHAIN = 3;

  const { setTimeout, setInterval, clearTimeout } = window;
  const timers = new Set();
  let chain = 0;
  let hasChanged = true;

  // Of an interval, only the first turn is waited for.
  const watched = (start) => (work, delay, ...rest) => {
    if (delay > LONGEST_TIMER_MS) return start(work, delay, ...rest);
    const callback = typeof work === "function" ? work : () => (0, eval)(work);
    const place = chain + 1;
    const timer = start(() => {
      hasChanged = timers.delete(timer) || hasChanged;
      chain = place;
      try {
        callback.apply(window, rest);
      } finally {
        chain = 0;
      }
    }, delay);
    if (place <= LONGEST_CHAIN) timers.add(timer);
    return timer;
  };
  window.setTimeout = watched(setTimeout);
  window.setInterval = watched(setInterval);
  window.clearTimeout = window.clearInterval = (timer) => {
    timers.delete(timer);
    clearTimeout(timer);
  };

  const changes = { subtree: true, childList: true, characterData: true, attributeFilter: ["href", "src", "id"] };
  new MutationObserver(() => (hasChanged = true)).observe(document, changes);

  // Whether nothing has happened since the last look. It waits by the page's own clock, however busy the machine is.
  const look = async () => {
    await new Promise((resolve) => setTimeout(resolve, LOOK_MS));
    const isQuiet = !hasChanged && timers.size === 0 && document.readyState === "complete";
    hasChanged = false;
    return isQuiet;
  };
  Object.defineProperty(window, "__spideyLook", { value: look });

  // A page that begins to leave is not parsed any further. Only a way to another page is the routing's to note.
  const [home] = location.href.split("#");
  window.navigation?.addEventListener("navigate", (event) => {
    const { url, sameDocument } = event.destination;
    const isElsewhere = url.startsWith("http") && url.split("#")[0] !== home;
    if (!sameDocument && !isElsewhere) event.preventDefault();
  });
  history.back = history.go = window.open = () => null;
  for (const name of ["RTCPeerConnection", "webkitRTCPeerConnection", "WebTransport", "SharedWorker"]) {
    delete window[name];
  }
})();
