// Clicking and typing, as near to a user's as the page allows.
(({ find, first, isShown, holds, lineage, parentOf, textOf }) => {
  const PRESS = ["pointerdown", "mousedown", "pointerup", "mouseup", "click"];
  const CONTROL = "a[href], button, input, select, textarea, label, [role=button]";
  const TOGGLE = "[aria-expanded], summary, details, [type=checkbox], [role=checkbox], :has([type=checkbox])";
  const TABLE_ROW = "tr, [role=row]";
  const OFF = ":disabled, [aria-disabled=true], [disabled]:not([disabled=false])";
  const OFF_BY_CLASS = /(^|\s)(\S*[-_])?disabled(\s|$)/i;
  const series = new Map();
  let aimed = null;

  const area = (element) => element.offsetWidth * element.offsetHeight;

  function isDisabled(element) {
    const parent = parentOf(element);
    const wrappers = parent?.childElementCount === 1 ? [element, parent] : [element];
    return (
      [...lineage(element)].some((node) => node.matches(OFF)) ||
      wrappers.some((node) => OFF_BY_CLASS.test(node.getAttribute("class") ?? ""))
    );
  }

  // Where a user would press, and what is on top there if that belongs to the element.
  function pointOn(element, inPlace) {
    if (!inPlace) element.scrollIntoView({ block: "nearest", inline: "nearest", behavior: "instant" });
    const box = element.getClientRects()[0] ?? element.getBoundingClientRect();
    const x = (Math.max(box.left, 0) + Math.min(box.right, innerWidth)) / 2;
    const y = (Math.max(box.top, 0) + Math.min(box.bottom, innerHeight)) / 2;
    let hit = document.elementFromPoint(x, y);
    for (let inner; (inner = hit?.shadowRoot?.elementFromPoint(x, y)) && inner !== hit; ) hit = inner;
    if (!holds(element, hit)) return { x, y };
    // A small control that happens to be in the middle of a row ("Delete") is not what was asked for.
    const control = hit.closest(CONTROL);
    const isStray = control && control !== element && holds(element, control) && element.querySelectorAll("*").length > 3;
    return isStray && area(control) < area(element) / 2 ? { x, y } : { x, y, hit };
  }

  // Out of sight or covered, it is still the wrappers that fill an element which a click would land on.
  function innermost(element) {
    const fills = (child) => area(child) > area(element) / 2;
    for (let inner; (inner = [...(element.shadowRoot ?? element).children].find(fills)); ) element = inner;
    return element;
  }

  function press(element, inPlace) {
    if (element.localName === "details") element = element.querySelector("summary") ?? element;
    const { x, y, hit = innermost(element) } = pointOn(element, inPlace);
    const shared = { bubbles: true, cancelable: true, composed: true, view: window, clientX: x, clientY: y };
    for (const type of PRESS) {
      const Kind = type.startsWith("mouse") ? MouseEvent : PointerEvent;
      const buttons = Number(type.endsWith("down"));
      const taken = hit.dispatchEvent(new Kind(type, { ...shared, buttons, detail: 1, pointerId: 1, pointerType: "mouse", isPrimary: true }));
      if (type === "mousedown" && taken) element.focus?.({ preventScroll: true });
    }
  }

  // The layout may move between aiming and the real click. A stray one is stopped, and `landed` makes up for it.
  function guard(event) {
    if (!aimed || !event.isTrusted) return;
    aimed.onTarget ??= event.composedPath().includes(aimed.element);
    if (aimed.onTarget) return;
    event.preventDefault();
    event.stopImmediatePropagation();
  }

  function aimAt(element) {
    const { x, y, hit } = pointOn(element);
    if (!hit || window !== top) {
      press(element);
      return { state: "clicked" };
    }
    for (const type of PRESS) addEventListener(type, guard, true);
    aimed = { element };
    return { state: "aimed", x, y };
  }

  function landed() {
    const shot = aimed;
    aimed = null;
    if (shot && !shot.onTarget) press(shot.element);
  }

  function stateOf(element) {
    if (!element) return "absent";
    return isDisabled(element) ? "disabled" : isShown(element) ? "ready" : "hidden";
  }

  function pathOf(element) {
    const place = (node) => Array.prototype.indexOf.call(node.parentNode.childNodes, node);
    return [...lineage(element)].map(place).join();
  }

  // The next match that has not had its click, even if the page has drawn them all anew since.
  function nextOfSeries(id, after, selector, isWanted) {
    const found = find(selector);
    if (!series.has(id)) {
      const done = series.get(after)?.done ?? new WeakSet();
      series.set(id, { known: new WeakSet(), done, paths: [], count: 0, blind: !found.some(isShown) });
    }
    const state = series.get(id);
    if (found.length < state.count) state.paths.pop(); // The last one is gone, so another may have its place.
    state.count = found.length;
    const paths = new Set(state.paths);
    for (const element of found) {
      if (!state.known.has(element) && paths.size && paths.has(pathOf(element))) state.done.add(element);
      state.known.add(element);
    }
    const next = found.find((one) => !state.done.has(one) && (state.blind || isShown(one)) && !isDisabled(one) && isWanted(one));
    if (next) {
      state.done.add(next);
      state.paths.push(pathOf(next));
    }
    return next;
  }

  // Undefined if the element does not say.
  function isFolded(element) {
    const details = element.localName === "summary" ? element.parentElement : element;
    return details.localName === "details" ? !details.open : { false: true, true: false }[element.ariaExpanded];
  }

  function aim(selector, { seriesId, after, evenIfHidden, rows, onlyFolded }) {
    const allRows = new Set(rows ? find(rows) : []);
    const isInRow = (element) => [...lineage(element)].some((holder) => allRows.has(holder));
    const isWanted = (element) => !onlyFolded || isFolded(element);
    const found = seriesId ? [nextOfSeries(seriesId, after, selector, isWanted)] : find(selector);
    const element = found.find((one) => stateOf(one) === "ready") ?? found.find((one) => one && isShown(one)) ?? found[0];
    const state = stateOf(element);
    if (onlyFolded && !element) {
      const isUnsure = (one) => isFolded(one) === undefined && !series.get(seriesId).done.has(one) && stateOf(one) === "ready";
      return { state, passedOver: find(selector).some((one) => isUnsure(one) && (isInRow(one) || one.closest(TABLE_ROW))) };
    }
    if (state !== "ready" && !(state === "hidden" && evenIfHidden)) return { state };
    const toggles = Boolean(element.matches(TOGGLE) || element.closest(TABLE_ROW)) && !element.closest("[role=tab]");
    return { inRow: isInRow(element), toggles, ...aimAt(element) };
  }

  function control(selector, kinds) {
    const element = first(selector);
    const inner = element?.control ?? (element?.shadowRoot ?? element)?.querySelector(kinds);
    return element?.matches(kinds) ? element : (inner ?? element);
  }

  function choose(selector, wanted) {
    const list = control(selector, "select");
    if (list?.localName !== "select") return "is not a <select>. Open it with one click step and choose with another";
    const options = [...list.options];
    const option = options.find(({ value }) => value === wanted) ?? options.find(({ label }) => label === wanted);
    if (!option) return `has no such option. It has: ${options.slice(0, 20).map(({ value }) => value).join(", ")}`;
    option.selected = true;
    for (const type of ["input", "change"]) list.dispatchEvent(new Event(type, { bubbles: true, composed: true }));
    return null;
  }

  // Some search boxes listen to nothing else.
  function releaseKey(selector) {
    control(selector, "input, textarea")?.dispatchEvent(new KeyboardEvent("keyup", { bubbles: true, composed: true }));
  }

  const labels = (selector) => find(selector).map((element) => textOf(element));

  return { press, aim, landed, control, choose, releaseKey, isDisabled, labels, TABLE_ROW, state: (selector) => stateOf(first(selector)) };
})
