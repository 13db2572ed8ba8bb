// Finds in the live page what the extractor would find in its snapshot, and knows which elements have changed.
(({ dom }) => {
  const NOT_NATIVE = /value|checked|selected|name\(/i; // Live state is an attribute only in the snapshot.
  const WATCHED = { subtree: true, childList: true, attributes: true, characterData: true };
  const versions = new WeakMap();
  const copies = new WeakMap();
  const originals = new WeakMap();
  const shadowRoots = new Set();
  const mirror = document.implementation.createDocument(null, null);
  const observer = new MutationObserver(note);
  let clock = 1;
  let additions = null;

  const parentOf = (node) =>
    node.assignedSlot ?? (node.parentNode instanceof ShadowRoot ? node.parentNode.host : node.parentElement);

  function* lineage(node) {
    for (; node; node = parentOf(node)) yield node;
  }

  function holds(outer, node) {
    while (node && node !== outer) node = parentOf(node);
    return Boolean(node);
  }

  function touch(node) {
    if (node instanceof ShadowRoot) node = node.host;
    for (; node && versions.get(node) !== clock; node = parentOf(node)) versions.set(node, clock);
  }

  function watchShadow(root) {
    shadowRoots.add(root);
    observer.observe(root, WATCHED);
  }

  function enrol(tree) {
    for (const element of [tree, ...tree.querySelectorAll("*")]) {
      versions.set(element, clock);
      if (element.shadowRoot) {
        watchShadow(element.shadowRoot);
        enrol(element.shadowRoot);
      }
    }
  }

  function note(records) {
    if (records.length) clock++;
    const hosts = new Set();
    for (const { target, addedNodes, attributeName } of records) {
      touch(target);
      if (!attributeName) hosts.add(target.host instanceof Element ? target.host : target);
      if (attributeName === "slot") hosts.add(target.parentNode);
      for (const node of addedNodes) {
        if (node.nodeType !== 1) continue;
        touch(node);
        enrol(node);
        additions?.add(node);
      }
    }
    for (const host of hosts) host?.shadowRoot?.querySelectorAll("slot").forEach(touch);
  }

  function now() {
    note(observer.takeRecords());
    return clock;
  }

  const versionOf = (node) => versions.get(node) ?? 0;

  // The flattened DOM as an XML document. Only what has changed since last time is copied again.
  function copyOf(element, afresh) {
    const known = copies.get(element);
    if (known && known.version === versionOf(element) && !afresh) return known.copy;
    const name = dom.safeName(element.localName);
    const copy = mirror.createElement(name);
    for (const [key, value] of dom.attributes(element)) copy.setAttribute(key, value);
    for (const child of dom.drawnChildren(element, name) ?? element.childNodes) {
      if (child.nodeType === 1) copy.append(copyOf(child, afresh));
      else if (child.nodeType === 3 && copy.lastChild?.nodeType === 3) copy.lastChild.appendData(child.data);
      else if (child.nodeType === 3) copy.append(child.data);
    }
    copies.set(element, { copy, version: versionOf(element) });
    originals.set(copy, element);
    return copy;
  }

  function evaluate(xpath, context) {
    const found = new XPathEvaluator().evaluate(xpath, context, null, XPathResult.ORDERED_NODE_SNAPSHOT_TYPE, null);
    return Array.from({ length: found.snapshotLength }, (_, index) => found.snapshotItem(index));
  }

  function hasShadow() {
    for (const root of shadowRoots) {
      if (root.isConnected) return true;
      shadowRoots.delete(root);
    }
    return false;
  }

  // Elements, attributes or text. They may belong to the mirror: `elementOf` leads back to the page.
  function nodes({ text, css, xpath, rowXpath }, row) {
    now();
    const stateful = NOT_NATIVE.test(text);
    if (!stateful && !hasShadow()) {
      if (css && !text.includes("::")) {
        const found = [...(row ?? document).querySelectorAll(css)];
        if (found.length || !(row || text.includes("_"))) return found;
      } else {
        const found = evaluate(row ? rowXpath : xpath, row ?? document);
        if (found.length) return found; // Else it may name SVG elements, which have a namespace here.
      }
    }
    if (!document.documentElement) return [];
    const root = copyOf(document.documentElement, stateful);
    if (root !== mirror.documentElement) {
      mirror.documentElement?.remove();
      mirror.append(root);
    }
    if (row && !copies.has(row)) return [];
    return row ? evaluate(rowXpath, copies.get(row).copy) : evaluate(xpath, mirror);
  }

  function elementOf(node) {
    const element = node.nodeType === 1 ? node : (node.ownerElement ?? node.parentElement);
    return originals.get(element) ?? element;
  }

  const find = (selector, row) => [...new Set(nodes(selector, row).map(elementOf))].filter(Boolean);

  function isShown(element) {
    if (element.checkVisibility({ visibilityProperty: true })) return true;
    return getComputedStyle(element).display === "contents" && [...element.children].some(isShown);
  }

  // An element with `display: contents` has no box of its own.
  function rectOf(element) {
    const rect = element.getBoundingClientRect();
    if (rect.width || rect.height || getComputedStyle(element).display !== "contents") return rect;
    const range = document.createRange();
    range.selectNodeContents(element);
    return range.getBoundingClientRect();
  }

  // With what shadow roots and slots draw in it.
  function textOf(node) {
    if (!hasShadow() || node.nodeType !== 1) return node.textContent;
    return [...(dom.drawnChildren(node, node.localName) ?? node.childNodes)].map(textOf).join("");
  }

  function first(selector, row) {
    const found = find(selector, row);
    return found.find(isShown) ?? found[0];
  }

  const everything = () => [document, ...shadowRoots].flatMap((root) => [...root.querySelectorAll("*")]);

  // Collects the elements added to the page from now on, until the next call.
  function recordAdditions() {
    now();
    return (additions = new Set());
  }

  observer.observe(document, WATCHED);
  enrol(document);
  Element.prototype.attachShadow = new Proxy(Element.prototype.attachShadow, {
    apply(attach, host, options) {
      const root = Reflect.apply(attach, host, options);
      if (root.mode === "open") watchShadow(root);
      clock++;
      touch(host);
      return root;
    },
  });

  return {
    now, versionOf, parentOf, lineage, holds, nodes, elementOf, find, first, isShown, everything, recordAdditions,
    rectOf, textOf,
    exists: (selector) => nodes(selector).length > 0,
    shows: (selector) => find(selector).some(isShown),
  };
})
