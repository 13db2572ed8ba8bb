// Pages that depend on what the visitor did earlier.
import { api, h, link, linkList, navigate, text } from "../dom.js";

const HOURS = { Harbour: "9:00 to 18:00", Station: "6:00 to 22:00" };

function setup(view) {
  const store = localStorage.getItem("store");
  if (store) return view.append(text("h1.store", store), text("p.hours", HOURS[store]));
  const picker = h("select", { name: "store" }, Object.keys(HOURS).map((name) => new Option(name)));
  function onclick() {
    localStorage.setItem("store", picker.value);
    navigate(location.href);
  }
  view.append(text("h1", "Pick your store"), picker, h("button.confirm", { onclick }, "Confirm"));
}

function signInForm(view) {
  async function onsubmit(event) {
    event.preventDefault();
    const body = new URLSearchParams(new FormData(event.target));
    if (await api("session", { method: "POST", body })) navigate(location.href);
    else hint.textContent = "Wrong password. It is open-sesame.";
  }
  const hint = text("p", "The password is open-sesame.");
  const password = h("input", { name: "password", type: "password" });
  view.append(text("h1", "Sign in"), h("form", { onsubmit }, password, text("button", "Sign in")), hint);
}

async function login(view, action, number) {
  if (action === "sign-out") {
    await api("session", { method: "DELETE" });
    return navigate("/recipes/login");
  }
  const orders = await api("orders");
  if (!orders) return signInForm(view);
  view.append(h("nav.account", {}, link("/recipes/login", "Orders"), link("/recipes/login/sign-out", "Sign out")));
  if (action === "order") return view.append(text("h1", `Order ${number}`), text("p.item", orders[number]));
  view.append(text("h1", "Orders"), linkList(Object.keys(orders).map((order) => `/recipes/login/order/${order}`)));
}

export default { setup, login };
