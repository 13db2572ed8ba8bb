// Putting a site's localStorage back as it was.
(() => {
  function entries() {
    try {
      return new Map(Object.keys(localStorage).map((name) => [name, localStorage.getItem(name)]));
    } catch {
      return new Map(); // A sandboxed document has no storage.
    }
  }

  function storeAgain(saved, kept) {
    const before = new Map(saved);
    const undo = () => {
      const now = entries();
      for (const name of new Set([...before.keys(), ...now.keys()])) {
        if (now.get(name) === before.get(name) || kept.includes(name)) continue;
        if (before.has(name)) localStorage.setItem(name, before.get(name));
        else localStorage.removeItem(name);
      }
    };
    undo();
    addEventListener("pagehide", undo); // Some apps save their state only as they are left.
  }

  return { stored: () => [origin, [...entries()]], storeAgain };
})
