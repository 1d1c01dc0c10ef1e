import { details, h, pageHead, prose } from "../parts/dom.js";
import { badge, empty } from "../parts/messages.js";
import { monitorPath } from "../parts/navigation.js";
import { pagedList } from "../parts/paging.js";
import { capitalised, dollars, moment } from "../parts/words.js";
import { outcomeOf } from "./monitor-timeline.js";

export async function monitorsPage() {
  const ifNone = empty("Nothing is being watched",
    "Add a monitor for a price list, a policy or a field of research. Each change comes with its quotes, before and after.");
  return h("div.medium.stack",
    pageHead("Monitors", "Questions that are checked again on a schedule.",
      h("a.button.primary", { href: "/new-monitor" }, "New monitor")),
    await pagedList("/monitors", {}, { list: h("ul.rows"), row: monitorRow, ifNone }));
}

function monitorRow(monitor) {
  const { latest_check: check, next_times: [next] } = monitor;
  return h("li.row",
    h("div",
      h("a.row-title", { href: monitorPath(monitor.name), dir: "auto" }, monitor.name),
      prose("p", monitor.goal.question),
      details(capitalised(monitor.cadence ?? "no schedule"),
        check ? `Last check: ${outcomeOf(check)}` : "Not checked yet",
        next && h("span", "Next ", moment(next)),
        `${dollars(monitor.spent_this_month_usd)} this month`)),
    badge(monitor.paused ? "paused" : "active"));
}
