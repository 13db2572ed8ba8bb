// What the three shops have in common: the API client and an analytics queue.

export const departments = ["Kitchen", "Garden", "Lighting", "Storage", "Textiles", "Tools", "Office", "Outlet"];

export async function api(path) {
  const reply = await fetch(path);
  if (!reply.ok) throw new Error(`${path} answered ${reply.status}`);
  return reply.json();
}

export const money = (amount) => amount.toLocaleString("en-US", { style: "currency", currency: "USD" });

const events = [];

export function track(name) {
  if (events.push({ name, path: location.pathname, at: Date.now() }) > 1) return;
  setTimeout(() => navigator.sendBeacon("/collect", JSON.stringify(events.splice(0))), 2000);
}

setInterval(() => track("heartbeat"), 15000);
