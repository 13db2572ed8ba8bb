// Data that is on the page but not in its HTML.
import { api, h, money, text } from "../dom.js";

function withShadow(host, ...children) {
  host.attachShadow({ mode: "open" }).append(...children);
  return host;
}

async function shadowRoots(view) {
  const { items } = await api("products?q=blue");
  for (const item of items) {
    const price = withShadow(h("price-tag"), text("b", money(item.price)));
    view.append(withShadow(text("product-tile", item.name), h("h2", {}, h("slot")), price));
  }
}

function frames(view) {
  view.append(text("h1", "Partner page"), h("iframe.shop", { src: "/product/2", width: 600, height: 500 }));
}

async function formState(view) {
  const [quantity, gift] = [h("input", { name: "quantity" }), h("input", { name: "gift", type: "checkbox" })];
  const delivery = h("select", { name: "delivery" }, new Option("Standard"), new Option("Express"));
  view.append(text("h1", "Basket"), h("form", {}, quantity, h("label", {}, gift, "Gift wrap"), delivery));
  quantity.value = (await api("stock/1")).left;
  gift.checked = true;
  delivery.value = "Express";
}

async function jsonResponses(view) {
  const [item, stock] = await Promise.all([api("products/1"), api("stock/1")]);
  view.append(text("h1", item.name), text("p", stock.left ? "In stock" : "Sold out"));
}

export default { "shadow-roots": shadowRoots, frames, "form-state": formState, "json-responses": jsonResponses };
