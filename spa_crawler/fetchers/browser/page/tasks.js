// What the browser itself does for a page, some time after being asked.

// React and others schedule their work by posting to a channel of their own.
const peers = new WeakMap();
const inboxes = new WeakMap();
hookClass("MessageChannel", ({ port1, port2 }) => peers.set(port1, port2).set(port2, port1));
hook(MessagePort.prototype, "start", (native, port) => (inboxOf(port), native.call(port)));
hook(MessagePort.prototype, "postMessage", (native, port, given) => {
  Reflect.apply(native, port, given);
  const peer = peers.get(port);
  if (!peer) return expect(channels.get(port));
  if (!peer.onmessage && !inboxes.has(peer)) return stir();
  const inbox = inboxOf(peer);
  // A scheduler may post thousands of times in a row, so such a run is timed as a whole.
  if (!inbox.last || real.now() - inbox.last > 100) inbox.since = real.now();
  inbox.items.push(start("task", "scheduled work", { since: inbox.since }));
});

function inboxOf(port) {
  if (!inboxes.has(port)) {
    const inbox = { items: [] };
    inboxes.set(port, inbox);
    on(port, "message", () => ((inbox.last = real.now()), finish(inbox.items.shift())), true);
  }
  return inboxes.get(port);
}

// A broadcast goes round by the browser's own process, even to another channel in the same page.
const stations = new Map(); // From each open channel to the broadcasts on their way to it.
hookClass("BroadcastChannel", (station) => {
  stations.set(station, []);
  on(station, "message", () => finish(stations.get(station)?.shift()), true);
});
hook(BroadcastChannel.prototype, "postMessage", (native, from, given) => {
  Reflect.apply(native, from, given);
  for (const [to, due] of stations) if (to !== from && to.name === from.name) due.push(startBrief("task", "a broadcast"));
});
hook(BroadcastChannel.prototype, "close", (native, station) => {
  stations.get(station)?.forEach(finish);
  stations.delete(station);
  native.call(station);
});

// Wrapping `window.postMessage` would change the sender that the receiver sees. Its delivery takes one turn.
on(window, "message", stir, true);

// Only Python sees a script on its way, and only the page can tell whether one had arrived before it came to rest.
const arrivals = [];
function noteArrivals(entries) {
  const scripts = entries.filter((entry) => ["script", "link", "other"].includes(entry.initiatorType));
  for (const { name } of scripts) arrivals.push(name);
  if (scripts.length) stir();
}
const resources = new PerformanceObserver((list) => noteArrivals(list.getEntries()));
resources.observe({ type: "resource" });
const countArrivals = () => (noteArrivals(resources.takeRecords()), arrivals.length);

// A few of these in a row are no sign of recurring work, but an endless loop of them must come to count as that.
const startBrief = (kind, name) =>
  start(kind, name, { depth: state.depth + (state.depth < NOISE ? 1 / 8 : 1), noise: state.depth >= 100 });

// Sign-in, storage and fingerprinting libraries wait for these before an app's first call.
const PROMISED = [
  [Blob.prototype, "text", "arrayBuffer", "bytes"],
  [window.WebAssembly, "compile", "compileStreaming", "instantiate", "instantiateStreaming"],
  [window.SubtleCrypto?.prototype, "decrypt", "encrypt", "digest", "sign", "verify", "deriveKey", "deriveBits"],
  [window.SubtleCrypto?.prototype, "generateKey", "importKey", "exportKey", "wrapKey", "unwrapKey"],
  [window.CacheStorage?.prototype, "open", "match", "has", "keys", "delete"],
  [window.Cache?.prototype, "match", "matchAll", "put", "add", "addAll", "keys", "delete"],
  [window.Scheduler?.prototype, "postTask", "yield"],
  [window.CookieStore?.prototype, "get", "getAll", "set", "delete"],
  [window.StorageManager?.prototype, "estimate", "persist", "persisted", "getDirectory"],
  [window.ServiceWorkerContainer?.prototype, "getRegistration", "getRegistrations"],
  [window.MediaDevices?.prototype, "enumerateDevices"],
  [window.OfflineAudioContext?.prototype, "startRendering"],
  [window.Permissions?.prototype, "query"],
  [Navigator.prototype, "getBattery"],
  [IDBFactory.prototype, "databases"],
  [FontFace.prototype, "load"],
  [Object.getPrototypeOf(document.fonts), "load"],
  [window, "createImageBitmap"],
];
for (const [owner, ...methods] of PROMISED) {
  for (const method of methods) {
    hook(owner, method, (native, self, given) => {
      const promise = Reflect.apply(native, self, given);
      return finishWith(startBrief("task", `${method}()`), promise);
    });
  }
}

function hookUntilEvent(owner, method, name, ends, target = (made) => made) {
  hook(owner, method, (native, self, given) => {
    const made = Reflect.apply(native, self, given);
    const item = start("task", name);
    for (const type of ends) on(target(made, self), type, () => finish(item), { once: true });
    return made;
  });
}
for (const method of ["open", "deleteDatabase"]) {
  hookUntilEvent(IDBFactory.prototype, method, "IndexedDB", ["success", "error", "blocked"]);
}
hookUntilEvent(IDBDatabase.prototype, "transaction", "IndexedDB", ["complete", "abort"]);
for (const method of ["readAsText", "readAsArrayBuffer", "readAsDataURL"]) {
  hookUntilEvent(FileReader.prototype, method, "a file reader", ["loadend"], (_, reader) => reader);
}

// The answer may never come, as when the lock is held for good, so these are waited for as a channel is.
function hookUntilCalled(owner, method, name, from = 0) {
  hook(owner, method, (native, self, given) => {
    if (!given.slice(from).some((one) => typeof one === "function")) return Reflect.apply(native, self, given);
    const item = startBrief("channel", name);
    const told = (callback) => (...answer) => (finish(item), callback(...answer));
    return Reflect.apply(native, self, given.map((one) => (typeof one === "function" ? told(one) : one)));
  });
}
hookUntilCalled(window.LockManager?.prototype, "request", "a lock");
hookUntilCalled(HTMLCanvasElement.prototype, "toBlob", "a canvas");
hookUntilCalled(window.Geolocation?.prototype, "getCurrentPosition", "a position", 1); // It is always refused.

hook(Document.prototype, "startViewTransition", (native, self, given) => {
  const transition = Reflect.apply(native, self, given);
  finishWith(start("task", "a view transition"), transition.updateCallbackDone);
  return transition;
});

// Observers report after a frame is drawn. `fresh`: one was given a target since we last waited for that.
const sight = { observed: false, fresh: false, scrollHeard: false, targets: new Set() };
hook(ResizeObserver.prototype, "observe", (native, observer, given) => {
  sight.observed = sight.fresh = true;
  return Reflect.apply(native, observer, given);
});
hook(IntersectionObserver.prototype, "observe", (native, observer, given) => {
  Reflect.apply(native, observer, given);
  sight.observed = sight.fresh = true;
  if (!given[0].matches("a, img, picture, video, source")) sight.targets.add(given[0]);
});

// A list can be virtualised only on a page that notices scrolling. React listens at its root whether it is used or not.
listeners.set("scroll", (target, options) => (sight.scrollHeard ||= !(options === true && isReactRoot(target))));
for (const type of ["wheel", "mousewheel"]) listeners.set(type, (target) => (sight.scrollHeard ||= !isReactRoot(target)));
for (const name of ["onscroll", "onwheel"]) {
  hookAccessor(HTMLElement.prototype, name, "set", (set, self, given) => ((sight.scrollHeard = true), Reflect.apply(set, self, given)));
}

const isReactRoot = (target) => Object.keys(target ?? {}).some((key) => key.startsWith("_reactListening"));
const noticesScrolling = () =>
  Boolean(sight.scrollHeard || sight.observed || window.onscroll || document.onscroll || document.querySelector("[onscroll], [onwheel]"));

// Content may wait for the end of a transition. Returns whether there was one to end.
function endAnimations() {
  let ended = false;
  for (const animation of document.getAnimations()) {
    const { endTime, localTime } = animation.effect?.getComputedTiming() ?? {};
    if (animation.playState === "running" && animation.playbackRate > 0 && endTime - localTime <= settings.shortMs) {
      animation.finish();
      ended = true;
    }
  }
  return ended;
}

// Nothing is taken from a document that is still being parsed, however long that takes.
const parsing = start("document", "the document");
const loading = start("request", "the load event");
on(document, "readystatechange", () => document.readyState === "complete" && finish(parsing));
on(document, "DOMContentLoaded", () => finish(parsing));
on(window, "load", () => (calls.answered.add(loading.name), finish(loading)));
if (document.readyState === "complete") work.clear();

// A spinner or a shimmering skeleton would have a frame drawn sixty times a second for as long as it is shown.
on(window, "animationstart", ({ target }) => {
  for (const animation of target.getAnimations({ subtree: true })) {
    if (animation.effect?.getTiming().iterations === Infinity) animation.pause();
  }
}, true);
