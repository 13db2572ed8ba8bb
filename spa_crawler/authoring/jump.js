// Jumps to the last row and its last column. With `toEnd`, goes on to the end of the page if that brought nothing.
((each, toEnd) => {
  const within = (root) => [
    ...root.querySelectorAll(each),
    ...[...root.querySelectorAll("*")].flatMap(({ shadowRoot }) => (shadowRoot ? within(shadowRoot) : [])),
  ];
  const last = within(document).at(-1);
  const mark = Symbol.for("spa-crawler.last-row");
  if (toEnd && window[mark] !== last?.textContent) return;
  window[mark] = last?.textContent;
  last?.scrollIntoView({ block: "start", behavior: "instant" });
  for (let box = last ?? document.body; box; box = box.parentElement ?? box.getRootNode().host) {
    box.scrollTo({ left: box.scrollWidth, top: toEnd ? box.scrollHeight : box.scrollTop, behavior: "instant" });
  }
})
