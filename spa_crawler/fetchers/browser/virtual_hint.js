// Could these be the rows of a virtualised list? Every such list places its rows or spacers by inline styles.
// This runs on ordinary pages, so it needs neither the other tools nor a layout.
(({ css, xpath }) => {
  const places = (element) => /height|width|top|left|padding|margin|trans|--/.test(element?.getAttribute("style") ?? "");
  let row = css
    ? [...document.querySelectorAll(css)].at(-1)
    : document.evaluate(xpath, document, null, XPathResult.FIRST_ORDERED_NODE_TYPE, null).singleNodeValue;
  if (!row) return [...document.querySelectorAll("*")].some((element) => element.shadowRoot);
  if (row.nodeType !== 1) row = row.ownerElement ?? row.parentElement;
  if (places(row.querySelector(":scope > [style], :scope > * > [style]"))) return true;
  for (; row && row !== document.body && row.parentElement; row = row.parentElement) {
    const { firstElementChild, lastElementChild } = row.parentElement;
    const around = [row, row.nextElementSibling, firstElementChild, lastElementChild];
    if (row.assignedSlot || around.some(places) || places(lastElementChild.firstElementChild)) return true;
  }
  return places(document.body);
})
