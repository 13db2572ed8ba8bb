// What `init` does to a list, to learn whether it has more than it shows.
((each, action, argument) => {
  const within = (root) => [
    ...root.querySelectorAll(each),
    ...[...root.querySelectorAll("*")].flatMap(({ shadowRoot }) => (shadowRoot ? within(shadowRoot) : [])),
  ];
  const rows = within(document);
  const last = rows.at(-1);
  const boxes = [];
  for (let box = last ?? document.body; box; box = box.parentElement ?? box.getRootNode().host) boxes.push(box);
  const seen = Symbol.for("spa-crawler.last-row");

  ({
    toLastRow() {
      window[seen] = last?.textContent;
      last?.scrollIntoView({ block: "start", behavior: "instant" });
    },
    // Only if the last row brought nothing: what loads more may lie further down.
    toEnd() {
      if (window[seen] !== last?.textContent) return;
      for (const box of boxes) box.scrollTo({ top: box.scrollHeight, behavior: "instant" });
    },
    across() {
      for (const box of boxes) box.scrollTo({ left: box.clientWidth * 0.8 * argument, behavior: "instant" });
    },
    // Marks the first rows, and this part of them if it invites a click. Scrolling may take them away, but not the root.
    mark() {
      for (const row of rows.slice(0, 4)) {
        const part = argument ? row.querySelector(argument) : row;
        row.setAttribute("data-spa-crawler-row", "");
        if (!part || getComputedStyle(part).cursor !== "pointer") continue;
        part.setAttribute("data-spa-crawler-part", "");
        document.documentElement.setAttribute("data-spa-crawler-clickable", "");
      }
    },
  })[action]();
})
