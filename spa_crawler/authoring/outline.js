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
  const layer = document.documentElement.appendChild(document.createElement("spa-crawler-outlines"));
  const draw = (style) => {
    const box = layer.appendChild(document.createElement("div"));
    box.style.cssText = `all: initial; position: fixed; ${style}`;
    return box;
  };
  const meet = (a, b) => a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
  const taken = [];
  for (const [element, own] of Map.groupBy(found, (mark) => mark.element)) {
    const { colour, dashed } = own.at(-1);
    const { left, right, top, bottom, width, height } = element.getBoundingClientRect();
    if ((!width && !height) || bottom < 0 || top > innerHeight) continue;
    draw(`z-index: 2147483646; left: ${left}px; top: ${top}px; width: ${width}px; height: ${height}px;
      outline: 2px ${dashed ? "dashed" : "solid"} ${colour}`);
    const text = own.map((mark) => mark.label).filter(Boolean).join(", ");
    if (!text) continue;
    const label = draw(`z-index: 2147483647; top: ${Math.max(0, top - 14)}px; padding: 0 3px;
      font: 10px/13px sans-serif; white-space: nowrap; color: white; background: ${colour}`);
    label.textContent = text;
    // At the box's top right corner, or else beside the label that is there already.
    let start = Math.max(0, Math.min(right, innerWidth) - label.offsetWidth);
    for (let moves = 0; moves < 20; moves++) {
      label.style.left = `${start}px`;
      const place = label.getBoundingClientRect();
      const other = taken.find((one) => meet(one, place));
      if (!other) {
        taken.push(place);
        break;
      }
      start += other.right - place.left + 1;
    }
  }
})
