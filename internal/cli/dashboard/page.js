// Keeps the page up to date. The server renders and escapes everything; this only swaps the parts that have changed.
"use strict";

const pause = 1000;
// shown holds the markup of each live part as the server last sent it, without what the reader has opened since.
const shown = new Map([...document.querySelectorAll(".live")].map((part) => [part.id, part.innerHTML]));
let latest = 0;

// swap replaces a part's content, and keeps what is open, scrolled and focused.
function swap(part, fresh) {
  const focused = part.contains(document.activeElement) && document.activeElement.id;
  const open = [...part.querySelectorAll("details[open]")].map((details) => details.id);
  const scrolled = [...part.querySelectorAll(".scroll")].map((box) => [box.id, box.scrollLeft]);
  part.replaceChildren(...fresh.childNodes);
  for (const id of open) document.getElementById(id)?.setAttribute("open", "");
  for (const [id, left] of scrolled) document.getElementById(id)?.scrollTo({ left });
  if (focused) (document.getElementById(focused) ?? part).focus({ preventScroll: true });
}

async function update() {
  const request = ++latest;
  let page = null;
  try {
    const response = await fetch(location.search || "/", { signal: AbortSignal.timeout(10000) });
    if (response.ok) page = new DOMParser().parseFromString(await response.text(), "text/html");
  } catch {
    // The banner below tells.
  }
  if (request !== latest) return;
  document.getElementById("ended").hidden = page !== null;
  document.body.classList.toggle("stale", page === null);
  const selection = getSelection();
  for (const fresh of page?.querySelectorAll(".live") ?? []) {
    const part = document.getElementById(fresh.id);
    // Text that is being selected would be lost. The banners come through all the same.
    const inUse = !selection.isCollapsed && selection.containsNode(part, true) && part.closest("main") && performance.now() < selectedUntil;
    if (shown.get(fresh.id) !== fresh.innerHTML && !inUse) {
      shown.set(fresh.id, fresh.innerHTML);
      swap(part, fresh);
    }
  }
}

// A selection holds its part still for long enough to copy it.
let selectedUntil = 0;
document.addEventListener("selectionchange", () => (selectedUntil = performance.now() + 5000));

function go(address) {
  history.replaceState(null, "", address);
  update();
}

const find = document.getElementById("find");
find.addEventListener("input", () => go("/?" + new URLSearchParams({ find: find.value })));
find.form.addEventListener("submit", (event) => event.preventDefault());
document.addEventListener("click", (event) => {
  if (event.target.matches("a[data-turn]")) {
    event.preventDefault();
    go(event.target.href);
  }
});

// A hidden page asks for nothing, so that a forgotten tab costs the cluster nothing.
document.addEventListener("visibilitychange", () => document.hidden || update());
(async function follow() {
  if (!document.hidden) await update();
  setTimeout(follow, pause);
})();
