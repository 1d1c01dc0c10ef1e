import { get } from "../parts/api.js";
import { figures, h, pageHead, table } from "../parts/dom.js";
import { empty } from "../parts/messages.js";
import { dollars } from "../parts/words.js";

const PERIODS = [7, 30, 90];
const DAY_MS = 86_400_000;
const COLOURS = 5;

const sum = (items, name = "cost_usd") => items.reduce((total, item) => total + item[name], 0);
const dayName = (day) => new Date(day).toLocaleDateString([], { month: "short", day: "numeric", timeZone: "UTC" });

export async function spendPage({ query }) {
  const days = PERIODS.find((period) => period === Number(query.get("days"))) ?? 30;
  const { items } = await get("/spend", { days });
  const periods = h("nav.switcher", { "aria-label": "Period" }, PERIODS.map((period) =>
    h("a.button", { href: `/spend?days=${period}`, "aria-current": period === days && "true" }, `${period} days`)));
  return h("div.medium.stack",
    pageHead("Spend", "What all runs and checks paid to models and search, by day in UTC.", periods),
    sum(items) > 0
      ? breakdown(items, days)
      : empty("Nothing was spent", `No paid call was made in the last ${days} days.`));
}

function breakdown(items, days) {
  const of = (payee) => items.filter((item) => item.payee === payee);
  const payees = [...new Set(items.map((item) => item.payee))].sort((a, b) => sum(of(b)) - sum(of(a)));
  const colourOf = (payee) => `series-${Math.min(payees.indexOf(payee), COLOURS - 1)}`;
  const newestFirst = items.toSorted((one, other) => other.day.localeCompare(one.day));
  return [
    figures([
      ["total", dollars(sum(items))],
      ["a day", dollars(sum(items) / days)],
      ["calls", sum(items, "calls").toLocaleString("en")],
    ]),
    h("figure.card.stack", chart(items, days, colourOf),
      h("figcaption.legend", payees.map((payee) =>
        h("span", h("i", { class: colourOf(payee) }), `${payee} ${dollars(sum(of(payee)))}`)))),
    table(["Day", "Payee", "Calls", "Cost"],
      newestFirst.map((item) => [dayName(item.day), item.payee, item.calls, dollars(item.cost_usd)]), 2),
  ];
}

function chart(items, count, colourOf) {
  const days = Array.from({ length: count }, (_, at) =>
    new Date(Date.now() - (count - 1 - at) * DAY_MS).toISOString().slice(0, 10));
  const on = (day) => items.filter((item) => item.day === day);
  const top = roundedUp(Math.max(...days.map((day) => sum(on(day))), 0.0002));

  function piece(item) {
    const element = h("div", { class: colourOf(item.payee) });
    element.style.setProperty("height", `${(100 * item.cost_usd) / top}%`);
    return element;
  }

  return h("div.chart", { role: "img", "aria-label": "Spend by day. The table below has the figures." },
    h("div.scale", [top, top / 2, 0].map((amount) => h("span", dollars(amount)))),
    h("div.bars", days.map((day) => h("div", { title: `${dayName(day)}: ${dollars(sum(on(day)))}` }, on(day).map(piece)))),
    h("div.days", [days[0], days[Math.floor(count / 2)], days.at(-1)].map((day) => h("span", dayName(day)))));
}

function roundedUp(amount) {
  const unit = 10 ** Math.floor(Math.log10(amount));
  return unit * [1, 2, 4, 6, 8, 10].find((step) => unit * step >= amount);
}
