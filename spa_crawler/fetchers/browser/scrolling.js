// Covers the boxes that scroll, less than a screen at a time, and tells a virtualised list from a whole one.
(({ find, first, lineage, parentOf, holds, everything, isShown, rectOf, textOf, spin, probeWheel }) => {
  const STRIDE = 0.85;
  const DOWN = { at: "scrollTop", size: "clientHeight", extent: "scrollHeight", overflow: "overflowY", from: "top", to: "bottom" };
  const ACROSS = { at: "scrollLeft", size: "clientWidth", extent: "scrollWidth", overflow: "overflowX", from: "left", to: "right" };
  const LONGEST_WINDOW = 2000; // No virtualised list draws more rows than this.
  const tours = new Map();
  let verdicts = []; // Of the probes under way.

  const page = () => document.scrollingElement ?? document.documentElement;
  const moveTo = (box, axis, place) => box.scrollTo({ [axis.from]: place, behavior: "instant" });
  const sight = (box, axis) => Math.min(box[axis.size], axis === DOWN ? innerHeight : innerWidth);

  function scrolls(element, axis, hiddenToo) {
    const spare = element[axis.extent] - element[axis.size];
    if (spare < 2 || !element[axis.size] || element === page() || element === document.documentElement) return false;
    if (element === document.body && getComputedStyle(document.documentElement).overflow === "visible") return false;
    const overflow = getComputedStyle(element)[axis.overflow];
    // Libraries that draw their own scroll bar hide the overflow.
    return overflow === "auto" || overflow === "scroll" || (hiddenToo && overflow === "hidden" && spare > 50);
  }

  function boxAround(element, axis) {
    const around = [...lineage(element)];
    return around.find((box) => scrolls(box, axis)) ?? around.find((box) => scrolls(box, axis, true));
  }

  function largestBox(within) {
    const area = (box) => sight(box, DOWN) * sight(box, ACROSS);
    const boxes = everything().filter((box) => scrolls(box, DOWN) && holds(within, box));
    return boxes.sort((a, b) => area(b) - area(a))[0];
  }

  function* boxesToCover(rows, target) {
    const parents = new Set(rows ? find(rows).map(parentOf) : []);
    if (target) {
      const element = first(target);
      const own = scrolls(element, DOWN, true) || scrolls(element, ACROSS);
      const inner = [...parents].find((parent) => holds(element, parent));
      const down = own ? boxAround(element, DOWN) : (largestBox(element) ?? boxAround(element, DOWN));
      yield [own && down !== element ? null : (down ?? page()), boxAround(inner ?? down ?? element, ACROSS)];
      return;
    }
    for (const parent of parents) yield [boxAround(parent, DOWN) ?? page(), boxAround(parent, ACROSS) ?? page()];
    if (!parents.size) yield [largestBox(document.documentElement), null];
    yield [page(), null];
  }

  // Scroll positions count down from zero in a reversed or right-to-left box.
  function signOf(box, axis) {
    const style = getComputedStyle(box);
    return (axis === DOWN ? style.flexDirection === "column-reverse" : style.direction === "rtl") ? -1 : 1;
  }

  function advance(box, axis, sign) {
    const was = box[axis.at];
    moveTo(box, axis, was + sign * Math.max(1, Math.floor(sight(box, axis) * STRIDE)));
    return Math.abs(box[axis.at] - was) >= 1;
  }

  // Each `yield` names the move just made, and is answered once the page has settled: did the rows change?
  function* sweep(box, sign) {
    let changed = false;
    while (advance(box, ACROSS, sign)) changed = (yield "across").changed || changed;
    return changed;
  }

  // A loader that stayed in sight after a short batch fires again only if it leaves and comes back.
  function* nudge(box, rows) {
    const [extent, end] = [box.scrollHeight, box.scrollTop];
    const last = rows && find(rows).findLast((row) => box === page() || holds(box, row));
    const top = box === page() ? 0 : box.getBoundingClientRect().top;
    const edge = last ? Math.min(end, end + rectOf(last).bottom - top - sight(box, DOWN) / 2) : end;
    for (const place of [edge - sight(box, DOWN), edge, end]) {
      const was = box.scrollTop;
      moveTo(box, DOWN, place);
      if (box.scrollTop === was && end > 0) continue;
      if (!end) (box === page() ? document : box).dispatchEvent(new Event("scroll", { bubbles: box === page() }));
      yield "down";
      if (box.scrollHeight > extent) return true;
      if (!end) break;
    }
    return false;
  }

  // A chat's history starts at its end, and grows above for as long as its top is reached.
  function* climb(box, extent) {
    while (box.scrollHeight > extent) {
      extent = box.scrollHeight;
      yield "more";
      for (const place of box.scrollTop ? [0] : [sight(box, DOWN), 0]) {
        moveTo(box, DOWN, place);
        yield "down";
      }
    }
  }

  function* cover(down, across, rows) {
    const inner = [across, down].find((box) => box && box !== page());
    inner?.scrollIntoView({ block: "nearest", behavior: "instant" });
    const lowExtent = down?.scrollTop > 0 && down.scrollHeight;
    if (down) moveTo(down, DOWN, 0);
    if (across) moveTo(across, ACROSS, 0);
    let { virtual } = yield "down";
    if (lowExtent) yield* climb(down, lowExtent);
    let side = across && signOf(across, ACROSS);
    const worthSweeping = across && (yield* sweep(across, side));
    if (!down) return;
    const sign = signOf(down, DOWN);
    for (let goal = down.scrollHeight; down.isConnected; ) {
      const extent = down.scrollHeight;
      const moved = advance(down, DOWN, sign);
      const aim = down.scrollTop;
      const reached = Math.abs(aim) + down.clientHeight >= goal - 2;
      if (reached && down !== page()) down.scrollIntoView({ block: sign > 0 ? "end" : "start", behavior: "instant" });
      if (moved) {
        const reply = yield "down";
        virtual = reply.virtual;
        // The browser holds a footer still as rows arrive above it, which would carry us past them.
        if (!virtual && down.scrollHeight > extent && down.scrollTop > aim) moveTo(down, DOWN, aim);
        if (worthSweeping) yield* sweep(across, (side = -side));
      } else if (virtual || sign < 0 || !(yield* nudge(down, rows))) {
        return;
      }
      if (reached && down.scrollHeight > goal) {
        goal = down.scrollHeight;
        yield "more";
      }
    }
  }

  function* tour(rows, target) {
    const covered = [new Set([null, undefined]), new Set([null, undefined])];
    const wheeled = rows && (!target || holds(first(target), first(rows))) && (yield* spin(rows));
    const isDone = (box, axis) => covered[axis].has(box) || (wheeled && holds(wheeled, box));
    for (let found = !target || first(target); found; ) {
      found = false;
      for (const pair of boxesToCover(rows, target)) {
        const [down, across] = pair.map((box, axis) => (isDone(box, axis) ? null : box));
        if (!down && (!across || across === page())) continue;
        covered[0].add(down);
        covered[1].add(across);
        yield* cover(down, across, rows);
        found = !target || first(target);
        break;
      }
    }
  }

  function scroll(id, rows, target, reply) {
    if (!tours.has(id)) tours.set(id, tour(rows, target));
    return tours.get(id).next(reply).value ?? null;
  }

  // How far the items reach, in the coordinates of the box's content.
  function spanOf(items, box, axis) {
    const origin = (box === page() ? 0 : box.getBoundingClientRect()[axis.from]) - box[axis.at];
    const rects = items.map(rectOf);
    const from = Math.min(...rects.map((rect) => rect[axis.from])) - origin;
    return { origin, from, to: Math.max(...rects.map((rect) => rect[axis.to])) - origin };
  }

  // The stretch around the items in which nothing else is drawn, but for what is `near`, such as a group's heading.
  function roomAround(items, box, axis, span, near) {
    const room = { from: 0, to: box[axis.extent] };
    const holders = new Set(items.flatMap((item) => [...lineage(item)]));
    for (const holder of lineage(items[0])) {
      if (holder === box) break;
      for (const other of holder.parentNode.children) {
        if (holders.has(other) || !isShown(other) || !(other.textContent.trim() || other.querySelector("img"))) continue;
        const rect = rectOf(other);
        const [from, to] = [rect[axis.from] - span.origin, rect[axis.to] - span.origin];
        if (from >= span.to - 1 && to > span.to + near) room.to = Math.min(room.to, from);
        if (to <= span.from + 1 && from < span.from - near) room.from = Math.max(room.from, to);
      }
    }
    return room;
  }

  function cellsOf(row) {
    while (row.childElementCount === 1) row = row.firstElementChild;
    return [...row.children];
  }

  function suspect(pick, axis) {
    const items = pick().filter(isShown);
    if (items.length < 2 || items.length > LONGEST_WINDOW) return null;
    const box = boxAround(parentOf(items[0]), axis) ?? (axis === DOWN ? page() : null);
    if (!box || box[axis.extent] - box[axis.size] < 2) return null;
    const span = spanOf(items, box, axis);
    const [length, screen, at] = [span.to - span.from, sight(box, axis), box[axis.at]];
    const one = length / items.length;
    if (span.to + one < at + screen && span.from - one > at) return null;
    const room = roomAround(items, box, axis, span, 2 * one);
    const enough = length < screen / 2 ? screen : box === page() ? Math.max(3 * one, 200) : one * 0.9;
    const onward = span.to + 2 * one >= at + screen && room.to - span.to >= enough;
    if (!onward && !(at > 0 && span.from - one <= at && span.from - room.from >= enough)) return null;
    const texts = items.map(textOf);
    return { pick, items, texts, box, axis, span, at, onward, extent: box[axis.extent], to: onward ? room.to - screen : room.from };
  }

  // Blank room beside the items is only a hint. Scroll into it, so that `wasVirtual` can see whether it fills.
  function probeForVirtual(selector, cellsToo) {
    const items = () => find(selector);
    const cells = () => items().slice(0, 1).flatMap(cellsOf);
    const probe = suspect(items, DOWN) ?? suspect(items, ACROSS) ?? (cellsToo ? suspect(cells, ACROSS) : null);
    verdicts = [probeWheel(items), probe && (() => hasFilled(probe))].filter(Boolean);
    if (probe) moveTo(probe.box, probe.axis, probe.to);
    return verdicts.length > 0;
  }

  const wasVirtual = () => verdicts.map((verdict) => verdict()).includes(true);

  function hasFilled({ pick, items, texts, box, axis, span, at, onward, extent }) {
    const shown = pick().filter(isShown);
    const later = spanOf(shown, box, axis);
    moveTo(box, axis, at);
    const filled = shown.length > 0 && (onward ? later.to > span.to + 5 : later.from < span.from - 5);
    const lost = items.some((item, index) => !item.isConnected || textOf(item) !== texts[index]);
    return filled && (lost || (box[axis.extent] === extent && shown.length > items.length));
  }

  return { scroll, probeForVirtual, wasVirtual, scrollBoxOf: (element) => boxAround(parentOf(element), DOWN) ?? page() };
})
