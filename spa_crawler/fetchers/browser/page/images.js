// A blocked image never loads, but a page may be waiting for it: to draw what belongs with it, or to swap a blurred
// stand-in for the real address. So each is said to have loaded.

const PRETENDED = { complete: true, naturalWidth: 800, naturalHeight: 600, width: 800, height: 600 };
const MOST_RELOADS = 8; // In quick succession. A webcam's picture is replaced as soon as it has loaded.
const RELOAD_MS = 250;
const FIRST_ROUNDS = 3;
const images = { loaded: new WeakMap(), heard: new Set(), rounds: 0, endless: false };

const sourceOf = (image) => (image.getAttribute("src") ?? "") + (image.getAttribute("srcset") ?? "");
const hasLoaded = (image) => images.loaded.get(image)?.source === sourceOf(image);
const isDue = (image) => sourceOf(image) && !hasLoaded(image) && reloadsOf(image) < MOST_RELOADS;

function reloadsOf(image) {
  const last = images.loaded.get(image);
  return last?.era === state.era ? last.reloads : 0;
}

function pretendToLoad(image) {
  const [last, at] = [images.loaded.get(image), clock.now()];
  const reloads = at - last?.at < RELOAD_MS ? reloadsOf(image) + 1 : 0;
  images.loaded.set(image, { source: sourceOf(image), at, reloads, era: state.era });
  image.dispatchEvent(new Event("load"));
}

// Those in the page. Returns whether any was new.
function loadImages() {
  if (!settings.blocksImages) return false;
  for (const image of images.heard) if (!image.isConnected) images.heard.delete(image);
  const due = [...new Set([...document.images, ...images.heard])].filter(isDue);
  images.endless = due.length > 0 && images.rounds >= settings.imageRounds;
  if (!due.length || images.endless) return false;
  // The first few count as requests do. Later ones may be a slideshow's, which is recurring work.
  if (!due.every((image) => images.loaded.has(image)) && images.rounds++ < FIRST_ROUNDS) state.depth = 0;
  due.forEach(pretendToLoad);
  stir();
  return true;
}

// One that is only preloaded may be a link in a chain of any length, so it counts as work of its own.
function preload(image) {
  if (image.isConnected || !sourceOf(image)) return;
  const item = startBrief("task", "an image");
  real.setTimeout(() => unlessParked(() => (finish(item), image.isConnected || hasLoaded(image) || pretendToLoad(image))));
}

if (settings.blocksImages) {
  const image = HTMLImageElement.prototype;
  for (const name of ["src", "srcset"]) {
    hookAccessor(image, name, "set", (set, self, given) => {
      Reflect.apply(set, self, given);
      real.then.call(real.Promise.resolve(self), preload); // By then, one that is to be shown is in the page.
    });
  }
  for (const [name, value] of Object.entries(PRETENDED)) {
    hookAccessor(image, name, "get", (get, self) => get.call(self) || (hasLoaded(self) ? value : get.call(self)));
  }
  hook(image, "decode", (native, self) => (sourceOf(self) ? turn() : native.call(self)));
  // `document.images` leaves out those in shadow roots.
  const hear = (target) => target instanceof HTMLImageElement && images.heard.add(target);
  listeners.set("load", hear);
  hookAccessor(HTMLElement.prototype, "onload", "set", (set, self, given) => (hear(self), Reflect.apply(set, self, given)));
}
