// Lists that show all their rows only to someone who types, scrolls or clicks.
import { api, h, link, text } from "../dom.js";
import { card } from "../shop.js";

function search(view) {
  const [query, results] = [h("input", { name: "q", placeholder: "Search" }), h("div.cards")];
  const order = h("select", { name: "order" }, new Option("Cheapest first", "up"), new Option("Dearest first", "down"));
  async function onsubmit(event) {
    event.preventDefault();
    const { items } = await api(`products?q=${encodeURIComponent(query.value)}`);
    items.sort((a, b) => (order.value === "up" ? a.price - b.price : b.price - a.price));
    results.replaceChildren(...items.map(card));
  }
  view.append(text("h1", "Search"), h("form", { onsubmit }, query, order), results);
}

/** A function that hands the next page's cards to `draw`, and says whether more pages follow. */
function pager(draw) {
  let page = 1;
  return async () => {
    const { items, next } = await api(`products?page=${page}`);
    draw(items.map(card));
    page = next;
    return next !== null;
  };
}

function infiniteScroll(view) {
  const [feed, end] = [h("div.feed"), text("p", "Loading…")];
  const loadPage = pager((cards) => feed.append(...cards));
  const watcher = new IntersectionObserver(async (entries) => {
    if (!entries.at(-1).isIntersecting) return;
    watcher.unobserve(end);
    if (await loadPage()) watcher.observe(end);
    else end.remove();
  });
  view.append(text("h1", "All products"), feed, end);
  watcher.observe(end);
}

function nextButton(view) {
  const [cards, next] = [h("div.cards"), text("button.next", "Next")];
  const loadPage = pager((page) => cards.replaceChildren(...page));
  next.onclick = async () => {
    next.disabled = true;
    next.disabled = !(await loadPage());
  };
  view.append(text("h1", "All products"), cards, next);
  next.click();
}

function loadMore(view) {
  const [cards, more] = [h("div.cards"), text("button.more", "Load more")];
  const loadPage = pager((page) => cards.append(...page));
  more.onclick = async () => {
    more.remove();
    if (await loadPage()) view.append(more);
  };
  view.append(text("h1", "All products"), cards);
  more.click();
}

/** Only the rows and columns in sight exist. The first column is pinned. */
function virtualGrid(view) {
  const [ROWS, HEIGHT, WIDTH] = [60, 30, 200];
  const columns = Object.entries({ q1: 1, q2: 2, q3: 3, q4: 4 });
  const sheet = h("div.sheet", { style: `height: ${ROWS * HEIGHT}px; width: ${(columns.length + 1) * WIDTH}px` });
  const grid = h("div.grid", { onscroll: draw }, sheet);
  const cell = (name, left, value) => h(`div.cell.${name}`, { style: `left: ${left}px` }, String(value));
  function row(index) {
    const cells = columns
      .filter(([, place]) => place * WIDTH > grid.scrollLeft && place * WIDTH < grid.scrollLeft + grid.clientWidth)
      .map(([name, place]) => cell(name, place * WIDTH, (index + 1) * 10 + place));
    const pinned = cell("store", grid.scrollLeft, `Store ${index + 1}`);
    return h("div.row", { style: `top: ${index * HEIGHT}px` }, pinned, cells);
  }
  function draw() {
    const first = Math.floor(grid.scrollTop / HEIGHT);
    const count = Math.min(Math.ceil(grid.clientHeight / HEIGHT) + 1, ROWS - first);
    sheet.replaceChildren(...Array.from({ length: count }, (_, offset) => row(first + offset)));
  }
  view.append(text("h1", "Sales by quarter"), grid);
  draw();
}

/** An accordion: opening one row closes the others. */
async function openRows(view) {
  function row(item) {
    async function onclick() {
      view.querySelector(".description")?.remove();
      entry.append(text("p.description", (await api(`products/${item.id}`)).description));
    }
    const entry = h("article.card", {}, text("h2.name", item.name), h("button", { onclick }, "Details"));
    return entry;
  }
  view.append(text("h1", "Blue things"), ...(await api("products?q=blue")).items.map(row));
}

async function expectEmpty(view, kind) {
  if (!kind) {
    const links = ["mug", "samovar"].map((name) => link(`/recipes/expect-empty/${name}`, name));
    return view.append(text("h1", "Kinds"), h("nav", {}, links));
  }
  const { total, items } = await api(`products?q=${kind}`);
  const results = total ? h("div.cards", {}, items.map(card)) : text("p.no-results", "Nothing here yet.");
  view.append(text("h1", kind), text("p.total", `${total} products`), results);
}

export default {
  search,
  "infinite-scroll": infiniteScroll,
  "next-button": nextButton,
  "load-more": loadMore,
  "virtual-grid": virtualGrid,
  "open-rows": openRows,
  "expect-empty": expectEmpty,
};
