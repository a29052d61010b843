// Keeps the page of a running job current. The server does all the drawing: this swaps each part that
// has changed, and leaves the reader's place as it was.

const PERIOD_MS = 2000;

/**
 * @param {Element} shown
 * @param {Element} fresh
 * @returns {void}
 */
function swap(shown, fresh) {
  const selection = document.getSelection();
  if (selection && !selection.isCollapsed && selection.containsNode(shown, true)) return;
  for (const summary of shown.querySelectorAll("details[open] > summary[id]")) {
    fresh.ownerDocument.getElementById(summary.id)?.parentElement?.setAttribute("open", "");
  }
  if (shown.isEqualNode(fresh)) return;
  const focused = shown.contains(document.activeElement) ? document.activeElement?.id : undefined;
  shown.replaceWith(fresh);
  if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
}

/** @returns {Promise<boolean>} whether there will be more news */
async function refresh() {
  // YARN's proxy redirects to the history server once the job has ended.
  const reply = await fetch(location.href, { redirect: "error" });
  const fresh = new DOMParser().parseFromString(await reply.text(), "text/html");
  if (!fresh.getElementById("job")) throw new Error(`another page came, with status ${reply.status}`);
  document.title = fresh.title;
  for (const shown of document.querySelectorAll("[data-part]")) {
    const part = fresh.getElementById(shown.id);
    if (part) swap(shown, part);
  }
  return fresh.querySelector("[data-live]") !== null;
}

for (let live = true; live; ) {
  await new Promise((resolve) => setTimeout(resolve, PERIOD_MS));
  if (document.hidden || document.querySelector("#pause:checked")) continue;
  const news = await refresh().catch(() => null);
  document.getElementById("stale")?.toggleAttribute("hidden", news !== null);
  live = news ?? true;
}
document.querySelector(".pause")?.remove();
