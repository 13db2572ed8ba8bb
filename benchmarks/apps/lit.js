// The held-out app: measure on it, but never profile or tune against it.
import "@shoelace-style/shoelace/dist/shoelace.js";
import "@shoelace-style/shoelace/dist/themes/light.css";
import { Router } from "@vaadin/router";
import { LitElement, html, render } from "lit";
import { until } from "lit/directives/until.js";
import { api, departments, money, track } from "./services.js";

const failure = () => html`<sl-alert variant="danger" open>Something went wrong.</sl-alert>`;
const loaded = (path, draw) => until(api(path).then(draw, failure), html`<sl-skeleton></sl-skeleton>`);

const tiles = (products) => products.map((product) => html`
  <sl-card style="width: 23%">
    <img slot="image" src=${product.photo} height="120" alt="">
    <a href=${product.href}>${product.name}</a>
  </sl-card>`);

const catalogue = (listing) => html`
  <section class="listing">
    ${tiles(listing.products)}
    <nav>${listing.pages.map((href) => html`<a href=${href}>${href.split("/").pop()}</a> `)}</nav>
  </section>`;

const reviews = (data) => html`
  <section class="reviews">
    ${data.reviews.map((review) => html`
      <sl-card>
        <sl-avatar initials=${review.text[0]}></sl-avatar>
        <sl-rating readonly value=${review.stars}></sl-rating>
        <p class="review">${review.text}</p>
      </sl-card>`)}
  </section>`;

const details = (product) => html`
  <article>
    <nav><a href="/catalogue/1">Catalogue</a> / ${product.name}</nav>
    <img src=${product.photo} width="320" height="320" alt="">
    <h1>${product.name}</h1>
    <p class="price">${money(product.price)}</p>
    ${product.tags.map((tag) => html`<sl-tag class="keyword">${tag}</sl-tag>`)}
    <sl-select value="1">${[1, 2, 3].map((count) => html`<sl-option value=${count}>${count}</sl-option>`)}</sl-select>
    <sl-button variant="primary" @click=${() => track("add")}>Add to basket</sl-button>
    <sl-details summary="Specifications" open>
      <dl>${product.specs.map(({ label, value }) => html`<dt>${label}</dt><dd>${value}</dd>`)}</dl>
    </sl-details>
    ${loaded(product.reviews, reviews)}
    ${tiles(product.related)}
  </article>`;

function view(component, path, draw) {
  customElements.define(component, class extends LitElement {
    // In the light DOM, since the peers read pages by their HTML and would miss a shadow root.
    createRenderRoot() { return this; }

    render() {
      track("view");
      return html`${loaded(path + this.location.params.id, draw)}`;
    }
  });
  return component;
}

render(html`
  <header>
    <sl-button-group>${departments.map((name) => html`<sl-button>${name}</sl-button>`)}</sl-button-group>
    <sl-input placeholder="Search"></sl-input>
    <sl-button>Basket <sl-badge pill>0</sl-badge></sl-button>
  </header>
  <main></main>`, document.getElementById("app"));

new Router(document.querySelector("main")).setRoutes([
  { path: "/catalogue/:id", component: view("shop-catalogue", "/api/catalogue/", catalogue) },
  { path: "/product/:id", component: view("shop-product", "/api/products/", details) },
]);
