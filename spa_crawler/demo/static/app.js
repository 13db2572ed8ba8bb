// The router. A view gets an empty element to draw in, and the rest of the path.
import { h, linkList, navigate, text } from "./dom.js";
import { catalogue, notFound, product } from "./shop.js";

async function recipes(view, name, ...rest) {
  const groups = ["loading", "routes", "rows", "hidden", "sessions"];
  const modules = await Promise.all(groups.map((group) => import(`./recipes/${group}.js`)));
  const corners = new Map(modules.flatMap((module) => Object.entries(module.default)));
  if (name) return (corners.get(name) ?? notFound)(view, ...rest);
  view.append(text("h1", "Recipes"), linkList([...corners.keys()].map((corner) => `/recipes/${corner}`)));
}

const views = { "": catalogue, product, outlet: product, recipes };

function route() {
  const [section, ...rest] = location.pathname.slice(1).split("/");
  const view = h("div");
  document.querySelector("main").replaceChildren(view);
  document.title = "Sample shop";
  views[section](view, ...rest);
}

addEventListener("click", (event) => {
  const target = event.target.closest("a[href]");
  if (!target || target.hash || !/^\/(product\/|$)/.test(target.pathname)) return;
  event.preventDefault();
  navigate(target.href);
});
addEventListener("popstate", route);
route();
