// The flattened DOM as XML. Installed in every frame, so it does nothing until it is asked.
(({ maxNodes, maxDepth, keepCode }) => {
  const ENTITIES = { "&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "\n": "&#10;", "\r": "&#13;", "\t": "&#9;" };
  const IN_TEXT = /[&<>\r]/g;
  const IN_VALUE = /[&<"\n\r\t]/g;
  const NOT_XML = /[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]/g;
  const PLAIN_NAME = /^(?!xmlns$)[a-z_][a-z0-9_.-]*$/;
  const NOT_IN_NAME = /[^a-z0-9_.\-\xc0-\xd6\xd8-\xf6\xf8-\u02ff\u0370-\u037d\u037f-\u1fff\u3001-\ud7ff]/g;
  const CODE_TYPE = /^(|module|text\/css|(text|application)\/(x-)?(java|ecma)script)$/i;
  const UNREMARKABLE = /^(type|nonce|async|defer|media)$/;
  const CONTROLS = new Set(["input", "option", "select", "textarea"]);
  const CODE = new Set(["script", "style", "noscript"]);

  const entity = (character) => ENTITIES[character];

  const safeName = (name) =>
    PLAIN_NAME.test(name) ? name : name.toLowerCase().replace(NOT_IN_NAME, "_").replace(/^(?=[0-9.-])/, "_");

  function addLiveState(control, found) {
    const flag = (name) => (control[name] ? found.set(name, name) : found.delete(name));
    if (control.localName === "option") flag("selected");
    else if (control.type === "checkbox" || control.type === "radio") flag("checked");
    else if (control.type === "password") found.delete("value"); // Frameworks copy what is typed into it.
    else if (typeof control.value === "string") found.set("value", control.value);
  }

  function attributes(element) {
    const found = new Map();
    for (const name of element.getAttributeNames()) {
      if (name !== "xmlns") found.set(safeName(name), element.getAttribute(name) ?? "");
    }
    if (CONTROLS.has(element.localName)) addLiveState(element, found);
    return found;
  }

  // The children that are drawn, or null where those are simply the element's own.
  function drawnChildren(element, name) {
    if (element.shadowRoot) {
      const data = [...element.childNodes].filter((child) => child.localName === "script" && !child.assignedSlot);
      return [...element.shadowRoot.childNodes, ...data];
    }
    if (name === "textarea") return [new Text(element.value)];
    const assigned = name === "slot" && element.assignedNodes?.();
    return assigned?.length ? assigned : null;
  }

  // With no attribute to pick it by, code can only be selected by rules for which `keepCode` is set.
  const isAnonymousCode = (element) =>
    CODE_TYPE.test(element.getAttribute("type") ?? "") &&
    element.getAttributeNames().every((name) => UNREMARKABLE.test(name));

  function serialise(root, { whole = keepCode, without } = {}) {
    let xml = "";
    let nodes = 0;

    function writeAttributes(element, name) {
      const names = element.getAttributeNames();
      let text = "";
      let plain = !CONTROLS.has(name);
      for (let i = 0; plain && i < names.length; i++) {
        plain = PLAIN_NAME.test(names[i]);
        text += ` ${names[i]}="${(element.getAttribute(names[i]) ?? "").replace(IN_VALUE, entity)}"`;
      }
      if (plain && new Set(names).size === names.length) return text;
      text = "";
      for (const [key, value] of attributes(element)) text += ` ${key}="${value.replace(IN_VALUE, entity)}"`;
      return text;
    }

    function write(node, depth) {
      if (++nodes > maxNodes) throw new RangeError(`the page has more than ${maxNodes} nodes`);
      const type = node.nodeType;
      if (type === 3 || type === 4) xml += node.data.replace(IN_TEXT, entity);
      if (type !== 1 || without?.has(node)) return;
      if (depth > maxDepth) throw new RangeError(`the page nests elements more than ${maxDepth} deep`);
      const name = safeName(node.localName);
      xml += node.hasAttributes() || CONTROLS.has(name) ? `<${name}${writeAttributes(node, name)}>` : `<${name}>`;
      const drawn = drawnChildren(node, name);
      if (drawn) {
        for (const child of drawn) write(child, depth + 1);
      } else if (whole || !CODE.has(name) || !isAnonymousCode(node)) {
        for (let child = node.firstChild; child; child = child.nextSibling) write(child, depth + 1);
      }
      xml += `</${name}>`;
    }

    write(root, 1);
    return xml.replace(NOT_XML, (character) => (character === "\f" ? " " : "")).toWellFormed();
  }

  // A refusal comes back as plain text, so that it cannot be taken for a fault of the page's own scripts.
  function snapshot(options) {
    const root = document.documentElement;
    try {
      const xml = root ? serialise(root, options) : "";
      return root?.localName === "html" ? xml : `<html>${xml}</html>`;
    } catch (error) {
      if (error instanceof RangeError) return error.message;
      throw error;
    }
  }

  const value = { snapshot, serialise, attributes, drawnChildren, safeName };
  Object.defineProperty(window, Symbol.for("spa-crawler.dom"), { value, configurable: true });
})
