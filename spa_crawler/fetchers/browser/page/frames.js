// A frame may fetch its parent's data and post it up, so it tells the top page of its calls, in messages that the
// page's own listeners never get.

const LOAN = "spa-crawler.loan";
const lent = new Map();
const borrowed = new Map();
const lends = window !== top && !TRACKER_HOST.test(location.hostname);

function lend(item) {
  if (!lends) return;
  lent.set(item, Math.random());
  top.postMessage({ [LOAN]: lent.get(item), name: item.name }, "*");
}

function giveBack(item, later = real.setTimeout) {
  const id = lent.get(item);
  if (lent.delete(item)) later(() => top?.postMessage({ [LOAN]: id }, "*"));
}
on(window, "pagehide", () => [...lent.keys()].forEach((item) => giveBack(item, (now) => now())));

on(window, "message", (event) => {
  const id = event.data?.[LOAN];
  if (id === undefined) return;
  event.stopImmediatePropagation();
  // Another site's frame is more often a chat box than a source of data, so it gets less patience.
  const kind = event.origin === location.origin ? "request" : "channel";
  if (event.data.name) return borrowed.set(id, start(kind, String(event.data.name)));
  finish(borrowed.get(id));
  borrowed.delete(id);
}, true);
