// Reports how the elements that a selector matches have changed since the last look, and opens them.
(({ dom, now, versionOf, find, first, nodes, elementOf, lineage, parentOf, isShown, ...tools }) => {
  const ALWAYS_MEASURED = 500; // In a longer list, only rows that changed are measured again.
  const FARTHEST_ROW = 6; // Levels above a button in it.
  const DIALOG = "dialog[open], [role=dialog], [role=alertdialog], [aria-modal=true], .modal";
  const LINK = "a[href], area[href]";
  const lists = new Map();
  const linksSeen = new Map();

  // The axes along which a row stays on screen while its list scrolls.
  function pinsOf(element) {
    const pins = (style) => {
      const held = (...sides) =>
        style.position === "fixed" || (style.position === "sticky" && sides.some((side) => style[side] !== "auto"));
      return (held("left", "right") ? "x" : "") + (held("top", "bottom") ? "y" : "");
    };
    return pins(getComputedStyle(element)) + pins(getComputedStyle(parentOf(element)));
  }

  // Positions as if nothing were scrolled, so that a row keeps its own while it moves across the screen.
  function measurer() {
    const offsets = new Map();
    const offsetOf = (element) => {
      if (!element) return [scrollX, scrollY];
      if (!offsets.has(element)) {
        const [x, y] = offsetOf(parentOf(element));
        const inner = element !== document.scrollingElement;
        offsets.set(element, inner ? [x + element.scrollLeft, y + element.scrollTop + tools.wheeledBy(element)] : [x, y]);
      }
      return offsets.get(element);
    };
    return (element) => {
      const { left, top, height } = tools.rectOf(element);
      const [x, y] = offsetOf(parentOf(element));
      return [Math.round(left + x), Math.round(top + y), Math.round(height)];
    };
  }

  // From each element to the largest one around it that holds no other.
  function surroundings(elements) {
    const shares = new Map();
    for (const element of elements) for (const holder of lineage(element)) shares.set(holder, (shares.get(holder) ?? 0) + 1);
    return (element) => {
      const own = [...lineage(element)].filter((holder) => shares.get(holder) === 1).slice(0, FARTHEST_ROW);
      return own.find((holder) => holder.matches(tools.TABLE_ROW)) ?? own.at(-1) ?? element;
    };
  }

  // With `byRow`, elements that look alike, such as a button in each row, are described by their rows.
  function look(id, selector, withOrder, byRow) {
    const fresh = !lists.has(id);
    if (fresh) lists.set(id, { known: new Map(), byNumber: new Map(), order: [], count: 0, added: new Set() });
    const list = lists.get(id);
    const elements = find(selector);
    const time = now();
    const measure = measurer();
    list.byRow ||= byRow && new Set(elements.map(tools.textOf)).size < elements.length;
    const described = list.byRow ? surroundings(elements) : (element) => element;
    const changed = [];
    let grewOnly = true;
    for (const element of elements) {
      let row = list.known.get(element);
      if (!row) {
        list.known.set(element, (row = { number: ++list.count }));
        list.byNumber.set(row.number, element);
      }
      const shown = described(element);
      const touched = !row.markup || versionOf(shown) > row.time;
      if (!touched && elements.length > ALWAYS_MEASURED) continue;
      // A control's state changes without a mutation.
      const markup = touched || /<(input|select|textarea)/.test(row.markup) ? dom.serialise(shown) : row.markup;
      const place = measure(element);
      if (markup !== row.markup || String(place) !== String(row.place)) {
        changed.push([row.number, ...place, pinsOf(element), markup === row.markup ? null : markup]);
        grewOnly &&= !row.markup || markup === row.markup;
      }
      Object.assign(row, { markup, place, time });
    }
    const gone = [];
    if (list.known.size > elements.length) {
      const present = new Set(elements);
      for (const [element, { number }] of list.known) {
        if (present.has(element)) continue;
        gone.push(number);
        list.known.delete(element);
        list.byNumber.delete(number);
      }
    }
    const numbers = (all) => all.map((element) => list.known.get(element).number);
    const [was, order] = [list.order, changed.length || gone.length ? numbers(elements) : list.order];
    list.order = order;
    const box = elements.length ? tools.scrollBoxOf(elements[0]) : document.documentElement;
    const orders = withOrder && (fresh || gone.length || !grewOnly) ? [was, order] : null;
    const placed = elements.length > 0 && getComputedStyle(elements[0]).position === "absolute";
    return { fresh, changed, gone, orders, placed, extent: box.scrollHeight, screen: Math.min(box.clientHeight, innerHeight) };
  }

  const dialogs = () => tools.everything().filter((element) => element.matches(DIALOG) && isShown(element));

  function open(id, number, opener, mindDialogs) {
    const list = lists.get(id);
    const row = list?.byNumber.get(number);
    if (!row?.isConnected) return "gone";
    const handle = opener ? first(opener, row) : row;
    if (!handle) return "absent";
    const details = handle.localName === "summary" ? handle.parentElement : handle;
    if (handle.getAttribute("aria-expanded") === "true" || details.matches("details[open]")) return "open";
    for (const element of list.adding ?? []) list.added.add(element);
    Object.assign(list, { row, url: location.href, adding: tools.recordAdditions(), since: now() });
    list.dialogs = mindDialogs ? dialogs() : null;
    tools.press(handle);
    return "clicked";
  }

  // Whether the click went to another view, which must be left again.
  function hasLeft(id, selector) {
    const list = lists.get(id);
    return !list || (location.href !== list.url && !list.row.isConnected && !find(selector).length);
  }

  const hasNewDialog = (id) => dialogs().some((dialog) => lists.get(id)?.dialogs?.includes(dialog) === false);

  // The page without the other rows, and without panels that earlier rows left open beside this one's.
  function pageAround(id, number) {
    const list = lists.get(id);
    if (!list) return dom.snapshot();
    now();
    const kindOf = (element) => `${element.localName} ${element.classList[0]}`;
    const kinds = new Set([...(list.adding ?? [])].filter((element) => element.isConnected).map(kindOf));
    const without = new Set(list.known.keys());
    for (const element of list.added) {
      if (!element.isConnected) list.added.delete(element);
      else if (versionOf(element) <= list.since && kinds.has(kindOf(element))) without.add(element);
    }
    for (const element of lineage(list.byNumber.get(number))) without.delete(element);
    return dom.snapshot({ without });
  }

  function pressRow(id, number) {
    const element = lists.get(id)?.byNumber.get(number);
    if (element?.isConnected) tools.press(element, true);
  }

  function addressesIn(node) {
    if (node.nodeType !== 1) return [node.nodeValue];
    const links = node.hasAttribute("href") ? [node] : [...node.querySelectorAll(LINK)];
    return links.map((link) => link.getAttribute("href"));
  }

  // The links that the selectors pick, in elements that are new or have changed since the last call.
  function newLinks(id, selectors) {
    const since = linksSeen.get(id) ?? -1;
    if (since === now()) return [];
    const found = selectors.flatMap((selector) => nodes(selector)).filter((node) => versionOf(elementOf(node)) > since);
    linksSeen.set(id, now());
    return found.flatMap(addressesIn).map((address) => URL.parse(address, document.baseURI)?.href).filter(Boolean);
  }

  return { look, open, hasLeft, hasNewDialog, pageAround, pressRow, newLinks };
})
