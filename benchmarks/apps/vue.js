import ElementPlus from "element-plus";
import "element-plus/dist/index.css";
import { createApp, h, resolveComponent, shallowRef, watch } from "vue";
import { RouterLink, RouterView, createRouter, createWebHistory } from "vue-router";
import { api, departments, money, track } from "./services.js";

// Render functions, as a build step would leave them: no template is compiled in the browser.
const el = (name, props, children) => h(resolveComponent(`el-${name}`), props, children && (() => children));
const link = (to, text) => h(RouterLink, { to }, () => text);

// Keeps the last answer on screen until the next one arrives, as many apps do.
const Loaded = {
  props: ["path"],
  setup(props, { slots }) {
    const answer = shallowRef({});
    const load = async (path) => {
      const result = await api(path).then((data) => ({ data }), (error) => ({ error }));
      if (path === props.path) answer.value = result;
    };
    watch(() => props.path, load, { immediate: true });
    return () => {
      if (answer.value.error) return el("alert", { type: "error", title: "Something went wrong." });
      return answer.value.data ? slots.default(answer.value.data) : el("skeleton", { rows: 4 });
    };
  },
};
const loaded = (path, draw) => h(Loaded, { path }, { default: draw });

const tiles = (products) => el("row", { gutter: 16 }, products.map((product) =>
  el("col", { span: 6, key: product.href }, [
    el("card", {}, [h("img", { src: product.photo, height: 120, alt: "" }), link(product.href, product.name)]),
  ])));

const catalogue = (listing) => h("section", { class: "listing" }, [
  tiles(listing.products),
  el("space", {}, listing.pages.map((href) => link(href, href.split("/").pop()))),
]);

const reviews = (data) => h("section", { class: "reviews" }, data.reviews.map((review) =>
  el("card", { shadow: "never" }, [
    el("avatar", {}, [review.text[0]]),
    el("rate", { modelValue: review.stars, disabled: true }),
    h("p", { class: "review" }, review.text),
  ])));

const details = (product) => h("article", [
  el("breadcrumb", {}, [
    el("breadcrumb-item", {}, [link("/catalogue/1", "Catalogue")]),
    el("breadcrumb-item", {}, [product.name]),
  ]),
  h("img", { src: product.photo, width: 320, height: 320, alt: "" }),
  h("h1", product.name),
  h("p", { class: "price" }, money(product.price)),
  h("div", product.tags.map((tag) => el("tag", { class: "keyword", disableTransitions: true }, [tag]))),
  el("input-number", { modelValue: 1, min: 1 }),
  el("button", { type: "primary", onClick: () => track("add") }, ["Add to basket"]),
  el("descriptions", { column: 1, border: true }, product.specs.map(({ label, value }) =>
    el("descriptions-item", { label }, [value]))),
  loaded(product.reviews, reviews),
  tiles(product.related),
]);

const view = (parameter, path, draw) => ({
  props: [parameter],
  setup: (props) => () => loaded(path + props[parameter], draw),
});

const router = createRouter({
  history: createWebHistory(),
  routes: [
    { path: "/catalogue/:page", props: true, component: view("page", "/api/catalogue/", catalogue) },
    { path: "/product/:id", props: true, component: view("id", "/api/products/", details) },
  ],
});
router.afterEach(() => track("view"));

const layout = () => el("container", {}, [
  el("header", {}, [
    el("menu", { mode: "horizontal", ellipsis: false }, [
      ...departments.map((name) => el("menu-item", { index: name }, [name])),
      el("input", { placeholder: "Search" }),
      el("badge", { value: 0 }, [el("button", {}, ["Basket"])]),
    ]),
  ]),
  el("main", {}, [h(RouterView)]),
]);

createApp({ render: layout }).use(router).use(ElementPlus).mount("#app");
