// The little that the views need in place of a framework.

/** An element from "tag.class", its properties and its children. */
export function h(kind, properties = {}, ...children) {
  const [tag, ...classes] = kind.split(".");
  const element = Object.assign(document.createElement(tag), properties);
  if (classes.length) element.classList.add(...classes);
  element.append(...children.flat());
  return element;
}

export const text = (kind, content) => h(kind, {}, String(content));
export const link = (href, label = href) => h("a", { href }, label);
export const linkList = (hrefs) => h("ul", {}, hrefs.map((href) => h("li", {}, link(href))));
export const money = (amount) => `$${amount.toFixed(2)}`;
export const pause = (milliseconds) => new Promise((resume) => setTimeout(resume, milliseconds));

/** The reply of the shop's API, or null if it is an error. */
export async function api(path, options) {
  const reply = await fetch(`/api/${path}`, options);
  return reply.ok ? reply.json() : null;
}

export function navigate(url) {
  history.pushState(null, "", url);
  dispatchEvent(new PopStateEvent("popstate"));
}
