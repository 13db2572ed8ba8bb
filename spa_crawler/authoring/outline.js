// Draws a labelled box around each element, which is named by its way down the flattened DOM.
((marks) => {
  const dom = window[Symbol.for("spa-crawler.dom")];
  const nameOf = (element) => dom.safeName(element.localName);
  const childrenOf = (element) =>
    [...(dom.drawnChildren(element, nameOf(element)) ?? element.childNodes)].filter((node) => node.nodeType === 1);
  const find = (steps) =>
    steps.reduce(
      (parent, [name, place]) => parent && childrenOf(parent).filter((child) => nameOf(child) === name)[place],
      document.documentElement,
    );

  const found = marks.map((mark) => ({ ...mark, element: find(mark.steps) })).filter(({ element }) => element);
  found[0]?.element.scrollIntoView({ block: "nearest", behavior: "instant" });
  const layer = document.createElement("spa-crawler-outlines");
  for (const [element, own] of Map.groupBy(found, (mark) => mark.element)) {
    const { colour, dashed } = own.at(-1);
    const { left, top, width, height } = element.getBoundingClientRect();
    if (!width && !height) continue;
    const box = layer.appendChild(document.createElement("div"));
    box.style.cssText = `all: initial; position: fixed; z-index: 2147483647; left: ${left}px; top: ${top}px;
      width: ${width}px; height: ${height}px; outline: 2px ${dashed ? "dashed" : "solid"} ${colour}`;
    const tag = box.appendChild(document.createElement("span"));
    tag.style.cssText = `all: initial; position: absolute; right: 0; top: -11px; padding: 0 3px;
      font: 10px/11px sans-serif; white-space: nowrap; color: white; background: ${colour}`;
    tag.textContent = own.map((mark) => mark.label).filter(Boolean).join(", ");
  }
  document.documentElement.append(layer);
})
