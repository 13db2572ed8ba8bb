// The shop itself: a paged catalogue and a page for each product.
import { api, h, link, money, text } from "./dom.js";

export function card(item) {
  const heading = h("h2.name", {}, link(`/product/${item.id}`, item.name));
  return h("article.card", {}, heading, text("p.price", money(item.price)));
}

export function notFound(view) {
  view.replaceChildren(text("h1.not-found", "We could not find that"));
}

export async function catalogue(view) {
  const page = Number(new URLSearchParams(location.search).get("page")) || 1;
  const { items, next } = await api(`products?page=${page}`);
  const pages = h("nav.pages");
  if (page > 1) pages.append(h("a.previous", { href: page > 2 ? `/?page=${page - 1}` : "/", rel: "prev" }, "Previous"));
  if (next) pages.append(h("a.next", { href: `/?page=${next}`, rel: "next" }, "Next"));
  view.append(text("h1", "All products"), h("div.cards", {}, items.map(card)), pages);
}

export async function product(view, id) {
  // The placeholder has the real elements, so waiting for a selector would not be enough.
  view.append(text("h1", "Loading…"), text("p.price", "$0.00"));
  const item = await api(`products/${id}`);
  if (!item) return notFound(view);
  if (view.isConnected) document.title = `${item.name} | Sample shop`;
  view.replaceChildren(
    text("h1", item.name),
    h("img.photo", { src: `/photos/${item.id}.svg`, alt: "" }),
    text("p.price", money(item.price)),
    text("p.description", item.description),
    text("p.stock", item.stock ? `${item.stock} in stock` : "Sold out"),
    h("p", {}, item.tags.map((tag) => text("span.tag", tag))),
  );
}
