// Putting a site's localStorage back as it was.
(() => {
  const SIGNED_TOKEN = /eyJ[\w-]{8}/;

  function entries() {
    try {
      return new Map(Object.keys(localStorage).map((name) => [name, localStorage.getItem(name)]));
    } catch {
      return new Map(); // A sandboxed document has no storage.
    }
  }

  const stored = () => ({ origin, entries: [...entries()] });

  function storeAgain(saved, keptNames) {
    if (saved.origin !== origin) return;
    const [before, kept] = [new Map(saved.entries), new RegExp(keptNames, "i")];
    const undo = () => {
      const now = entries();
      for (const name of new Set([...before.keys(), ...now.keys()])) {
        if (now.get(name) === before.get(name) || kept.test(name) || SIGNED_TOKEN.test(now.get(name))) continue;
        if (before.has(name)) localStorage.setItem(name, before.get(name));
        else localStorage.removeItem(name);
      }
    };
    undo();
    addEventListener("pagehide", undo); // Some apps save their state only as they are left.
  }

  return { stored, storeAgain };
})
