// Whether the fields of one record have come to read different items, as when scrolling appends the next article.
(({ find, lineage, holds }) => {
  const isTwin = (one, other) => one.localName === other.localName && one.className === other.className;
  const isNamed = (element) => element.className || element.localName === "article";

  const matchCounts = (selectors) => selectors.map((selector) => find(selector).length);

  function mixesItems(selectors, countsBefore) {
    const matches = selectors.map((selector) => find(selector));
    const singles = matches.filter((found, index) => countsBefore[index] === 1 && found.length);
    const gained = matches.filter((found, index) => !countsBefore[index] && found.length);
    const repeats = (item) => ([own, ...others]) =>
      others.some((other) => isTwin(own, other) && holds(item, other)) &&
      !holds(item, own) &&
      [...lineage(own)].some((holder) => isTwin(holder, item));
    const isAnother = (item) => isNamed(item) && singles.filter(repeats(item)).length > singles.length / 2;
    return gained.some(([value]) => [...lineage(value)].some(isAnother));
  }

  return { matchCounts, mixesItems };
})
