// Pages whose data comes late, or not at the first attempt.
import { api, h, pause, text } from "../dom.js";

async function lateData(view) {
  const [name, delivery, visitors] = [text("h1", "Loading…"), text("p.delivery", "Loading…"), h("p")];
  view.append(name, delivery, visitors);
  setInterval(async () => (visitors.textContent = `${await api("visitors")} people are looking at this`), 500);
  const item = await api("products/1");
  name.textContent = item.name;
  await pause(600);
  const { left } = await api(`stock/${item.id}`);
  const { estimate } = await import("./delivery.js");
  delivery.textContent = estimate(left);
}

async function explicitWait(view) {
  view.append(text("h1", "Blue kettle"));
  await pause(3000);
  view.append(text("p.offer", "10% off today"));
}

async function failedCalls(view) {
  const reviews = (await api("reviews")) ?? [];
  view.append(text("h1", "Blue kettle"), h("ul", {}, reviews.map((review) => text("li.review", review))));
}

function dialogs(view) {
  alert("Welcome!");
  confirm("Would you like our newsletter?");
  open("/plain/");
  addEventListener("beforeunload", (event) => event.preventDefault());
  view.append(text("h1", "Blue kettle"));
}

export default { "late-data": lateData, "explicit-wait": explicitWait, "failed-calls": failedCalls, dialogs };
