// Whether the fields of one record have come to read different items, as when scrolling appends the next article.
(({ find, lineage, holds }) => {
  const isTwin = (one, other) => one.localName === other.localName && one.className === other.className;
  const isNamed = (element) => element.className || element.localName === "article";

  const matchCounts = (selectors) => selectors.map((selector) => find(selector).length);

  function mixesItems(selectors, countsBefore) {
    const matches = selectors.map((selector) => find(selector));
    const doubled = matches.filter((found, index) => countsBefore[index] === 1 && found.length > 1);
    const gained = matches.filter((found, index) => !countsBefore[index] && found.length);
    return doubled.some(([own, ...others]) =>
      gained.some(([value]) => {
        const twins = others.filter((other) => isTwin(own, other));
        const item = [...lineage(value)].find((holder) => twins.some((twin) => holds(holder, twin)));
        return item && !holds(item, own) && isNamed(item) && [...lineage(own)].some((holder) => isTwin(holder, item));
      }),
    );
  }

  return { matchCounts, mixesItems };
})
