// Lists that have no box that scrolls, and move their rows themselves on wheel events.
(({ find, lineage, parentOf, holds, isShown, rectOf, textOf }) => {
  const STRIDE = 0.5; // Lists scale the wheel as they like, so this leaves more room than scrolling does.
  const MOST_MEASURED = 2000;
  const MOST_TRIAL_TURNS = 500;
  const distances = new Map(); // From a box to how far its rows have been moved.

  const topOf = (element) => rectOf(element).top;
  const bottomOf = (element) => rectOf(element).bottom;
  const holdersOf = (items) => [...lineage(parentOf(items[0]))].filter((holder) => holds(holder, items.at(-1)));

  // The box that cuts the items off, if they stand one above another and fill it.
  function clipOf(items) {
    if (items.length < 2) return null;
    let clip = null;
    for (const holder of holdersOf(items)) {
      const overflow = getComputedStyle(holder).overflowY;
      if (holder === document.body || (/auto|scroll/.test(overflow) && holder.scrollHeight > holder.clientHeight + 1)) break;
      if (overflow !== "visible" && holder.clientHeight && !(clip && bottomOf(clip) <= bottomOf(holder))) clip = holder;
    }
    if (!clip) return null;
    const rects = items.map(rectOf);
    const lowest = rects.reduce((one, other) => (other.bottom > one.bottom ? other : one));
    // A map's pins also fill their box, and the wheel zooms them.
    const columns = Map.groupBy(rects, ({ left }) => Math.round(left));
    const stacked = [...columns.values()].filter((column) => column.length === 1).length <= rects.length / 2;
    return stacked && lowest.bottom + lowest.height >= bottomOf(clip) ? clip : null;
  }

  function wheeledList(pick) {
    const shown = () => pick().filter(isShown);
    const box = clipOf(shown());
    if (!box) return null;
    const holders = () => (shown().length ? holdersOf(shown()) : []).filter((holder) => holds(box, holder));
    const scrolled = () => holders().reduce((sum, holder) => sum + holder.scrollTop, 0);
    const distance = () => topOf(box) - Math.min(topOf(box), ...holders().map(topOf)) - scrolled();
    const extent = () => Math.max(0, ...holders().map((holder) => holder.offsetHeight));
    const view = () => shown().map((item) => ({ item, text: textOf(item), top: Math.round(topOf(item) - topOf(box)) }));

    // Returns a function that tells, once the page has settled, what came of it.
    function turn(screens) {
      const [before, from, { left, top, width, height }] = [view(), distance(), rectOf(box)];
      const deltaY = Math.round(screens * height);
      const at = { clientX: left + width / 2, clientY: top + height / 2, deltaY, wheelDeltaY: -deltaY };
      // Above the body, it would move the whole page of a site that scrolls by script.
      const stop = (event) => event.stopPropagation();
      document.body.addEventListener("wheel", stop);
      before[0]?.item.dispatchEvent(new WheelEvent("wheel", { ...at, bubbles: true, cancelable: true, composed: true }));
      document.body.removeEventListener("wheel", stop);
      return () => {
        const after = view();
        const [places, texts] = [new Set(before.map((row) => row.top)), new Set(before.map((row) => row.text))];
        const same = new Set(before.map((row) => `${row.top} ${row.text}`));
        // Values that change where they stand are no movement.
        const shifted = after.some(({ top, text }) => !places.has(top) || (texts.has(text) && !same.has(`${top} ${text}`)));
        const lost = before.some(({ item, text }) => !item.isConnected || textOf(item) !== text);
        // A carousel or a ticker only shows the same rows in another order.
        const others = after.some(({ text }) => !texts.has(text)) || texts.size < before.length;
        const look = JSON.stringify(after.map(({ top, text }) => [top, text]));
        return { moved: shifted || Math.abs(distance() - from) >= 1, renewed: lost && others, look, kinds: texts.size, count: before.length };
      };
    }

    // The screens that it takes to get past the rows that are drawn ahead.
    function reach() {
      const overhang = Math.max(0, ...pick().slice(-MOST_MEASURED).map((item) => bottomOf(item) - bottomOf(box)));
      return STRIDE + overhang / box.clientHeight;
    }
    return { box, scrolled, distance, extent, turn, reach, count: () => pick().length };
  }

  // Whether the wheel brings other rows. Nothing is read meanwhile, and the wheel is turned back.
  function* bringsRows(list) {
    const [count, scrolled, reach] = [list.count(), list.scrolled(), list.reach()];
    for (const screens of [reach, -reach]) {
      const looks = new Set();
      let [turns, brought] = [0, false];
      while (!brought && turns < MOST_TRIAL_TURNS && list.scrolled() === scrolled) {
        const outcome = list.turn(screens);
        yield "trial";
        const { moved, renewed, look, kinds } = outcome();
        if (!moved) break;
        turns++;
        brought = renewed || kinds === 1 || list.count() > count;
        if (looks.has(look)) break;
        looks.add(look);
      }
      const scrolls = list.scrolled() !== scrolled;
      for (; turns; turns--) list.turn(-screens), yield "trial";
      if (brought || scrolls) return !scrolls;
    }
    return false;
  }

  // Covers the list as scrolling.js covers a box. Returns the box, or null if the wheel is not what it takes.
  function* spin(rows) {
    const list = wheeledList(() => find(rows));
    if (!list) return null;
    const start = list.distance();
    if (!distances.has(list.box)) distances.set(list.box, () => list.distance() - start);
    if (!(yield* bringsRows(list))) return null;
    let goal = list.extent();
    yield "down"; // So that the rows are seen where they start.
    for (const screens of [-STRIDE, STRIDE]) {
      for (const looks = new Set(); ; ) {
        const outcome = list.turn(screens);
        yield "down";
        const { moved, look, kinds, count } = outcome();
        if (!moved || looks.has(look)) break; // It may go round and round.
        if (kinds === count) looks.add(look); // Equal rows may look the same in two places.
        if (list.extent() > goal && list.distance() + 2 * list.box.clientHeight >= goal) {
          goal = list.extent();
          yield "more";
        }
      }
    }
    return list.box;
  }

  // Returns a function that tells, once the page has settled, whether the list is virtualised, and turns the wheel back.
  function probeWheel(pick) {
    const list = wheeledList(pick);
    if (!list) return null;
    const [count, extent, screens] = [list.count(), list.extent(), list.reach()];
    const outcome = list.turn(screens);
    return () => {
      const { moved, renewed } = outcome();
      const filled = list.count() > count && list.extent() === extent;
      if (moved) list.turn(-screens);
      return moved && (renewed || filled);
    };
  }

  return { spin, probeWheel, wheeledBy: (box) => distances.get(box)?.() ?? 0 };
})
