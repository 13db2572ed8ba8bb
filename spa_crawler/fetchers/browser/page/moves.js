// Leaving a page: redirects, popups, route changes, and what the next page must not inherit.

const moves = {
  leaving: null, // The work item of a navigation under way.
  caught: null, // While navigations are being cancelled, where they led.
  refreshed: false,
  oldEra: 0, // Timers from before it belong to a route that has been left.
};

function stay() {
  work.delete(moves.leaving);
  stir();
}

if (window.navigation) {
  on(navigation, "navigate", (event) => {
    const { url, sameDocument } = event.destination;
    if (moves.caught && event.cancelable) {
      if (url !== location.href) moves.caught.push(url);
      event.preventDefault();
    } else if (!sameDocument && event.downloadRequest === null && /^https?:/.test(url)) {
      stay();
      moves.leaving = start("request", `a navigation to ${url.split("?")[0]}`);
    }
  });
  for (const type of ["navigateerror", "navigatesuccess"]) on(navigation, type, stay);
}

function popup(address) {
  const url = address && parse(address);
  if (url) moves.caught?.push(url.href);
}

// Pages go on to use the window that they opened, so they get one that does nothing.
function unopenedWindow() {
  const nothing = () => {};
  const place = Object.defineProperty({ assign: popup, replace: popup }, "href", { set: popup, get: () => "" });
  const blank = { closed: false, focus: nothing, blur: nothing, close: nothing, postMessage: nothing };
  blank.document = document.implementation.createHTMLDocument();
  return Object.defineProperty(blank, "location", { set: popup, get: () => place });
}

const opensWindow = (target) =>
  !["_self", "_top", "_parent"].includes(target) && !document.getElementsByName(target).length;

if (!settings.popups) {
  hook(window, "open", (native, _, given) => {
    if (!opensWindow(given[1] || "_blank")) return Reflect.apply(native, window, given);
    popup(given[0]);
    return unopenedWindow();
  });
  on(window, "click", (event) => {
    const link = event.composedPath().find((node) => node.matches?.("a[href][target]"));
    if (link?.target && opensWindow(link.target) && !event.defaultPrevented) {
      popup(link.href);
      event.preventDefault();
    }
  });
  window.print = () => {};
}

// Where a `Refresh` header or its meta tag leads within `ms`.
function refreshTarget(header, ms) {
  const content = document.querySelector('meta[http-equiv="refresh" i]')?.content ?? header ?? "";
  const [, seconds, address] = /^\s*([\d.]+)[;,\s]+(?:url\s*=\s*)?["']?([^"']+)/i.exec(content) ?? [];
  const url = !moves.refreshed && seconds * 1000 <= ms && parse(address.trim());
  return url && /^https?:$/.test(url.protocol) && url.href !== location.href ? url.href : null;
}

function clickLink(url) {
  const links = [...document.links].filter((link) => link.origin === location.origin && !link.target);
  let link = links.find(({ href }) => href === url);
  const made = !link;
  if (made) {
    link = Object.assign(document.createElement("a"), { href: url });
    (links.at(-1)?.parentNode ?? document.body).append(link);
  }
  // A link that no router takes must not load a page behind the crawler's back.
  const cancel = (event) => event.destination.sameDocument || event.defaultPrevented || event.preventDefault();
  const unhandled = (event) => event.preventDefault();
  if (window.navigation) on(navigation, "navigate", cancel);
  on(window, "click", unhandled);
  link.click();
  removeEventListener("click", unhandled);
  window.navigation?.removeEventListener("navigate", cancel);
  if (made) link.remove();
}

const ROUTERS = {
  // Most routers follow the history, as they must for the back button.
  history(url) {
    const [oldURL, own] = [location.href, window.next?.router];
    if (own?.push) return void own.push(url.slice(location.origin.length));
    history.pushState(null, "", url);
    dispatchEvent(new PopStateEvent("popstate", { state: null }));
    if (oldURL.split("#")[0] === url.split("#")[0]) dispatchEvent(new HashChangeEvent("hashchange", { oldURL, newURL: url }));
  },
  // The others take over clicks on links.
  link: clickLink,
};

function route({ way, url, from }) {
  moves.oldEra = state.era;
  Object.assign(calls, { polls: 0, heardAt: -Infinity, longestGap: 0 });
  if (from !== location.href) history.replaceState(history.state, "", from);
  if (scrollX || scrollY) scrollTo({ left: 0, top: 0, behavior: "instant" });
  ROUTERS[way](url);
}

// Added when the page is first parked, so that it runs after the page's own listeners.
function tidyUp() {
  if (!clock.parked || work.has(moves.leaving)) return; // A page that redirects may be handing something on.
  window.name = "";
  try {
    sessionStorage.clear();
  } catch {} // A sandboxed document has no storage.
}

try {
  for (const { name, value } of settings.session[location.origin] ?? []) {
    if (sessionStorage.getItem(name) === null) sessionStorage.setItem(name, value);
  }
} catch {} // Likewise.
