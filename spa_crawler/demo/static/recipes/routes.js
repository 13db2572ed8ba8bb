// Pages that are reached by something other than a plain link.
import { api, h, link, linkList, navigate, pause, text } from "../dom.js";

const GUIDES = new Map([
  ["brewing", "Brewing tea"],
  ["descaling", "Descaling a kettle"],
  ["returns", "Returning an order"],
]);

// The router draws this again whenever the hash changes.
async function hashRoutes(view) {
  const menu = [...GUIDES].map(([name, title]) => link(`#/guide/${name}`, title));
  view.append(h("nav", {}, menu, link("#/guide/returns?from=menu", "Returns"), link("#top", "Top")));
  await pause(300);
  view.append(text("h1", GUIDES.get(location.hash.match(/guide\/(\w+)/)?.[1]) ?? "Guides"));
}

function redirects(view) {
  view.append(text("h1", "Old addresses"), linkList(["/old/http", "/old/meta", "/old/script", "/product/1"]));
}

async function clickLinks(view) {
  const { items } = await api("products?q=blue");
  const tile = (item) => h("div.card", { onclick: () => navigate(`/product/${item.id}`) }, item.name);
  view.append(text("h1", "Picks"), h("div.cards", {}, items.map(tile)));
}

function statuses(view) {
  view.append(text("h1", "Outlet"), linkList(["/outlet/1", "/outlet/2", "/outlet/99"]));
}

export default { "hash-routes": hashRoutes, redirects, "click-links": clickLinks, statuses };
