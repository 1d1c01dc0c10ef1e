import { get, send } from "../parts/api.js";
import { h, pageHead, prose, redraw, table } from "../parts/dom.js";
import { action, confirmThen } from "../parts/forms.js";
import { badge, empty, load, toast } from "../parts/messages.js";
import { canMove, moveButton } from "../parts/moving.js";
import { go, monitorPath, runPath } from "../parts/navigation.js";
import { pagedList } from "../parts/paging.js";
import { capitalised, dollars, moment } from "../parts/words.js";
import { editMonitorPage } from "./monitor-form.js";
import { checkRow } from "./monitor-timeline.js";

const BUSY_POLL_MS = 1000;
const IDLE_POLL_MS = 15_000;

export async function monitorPage({ name, query, signal }) {
  const path = monitorPath(name);
  let monitor = await get(path);
  if (query.has("edit")) return editMonitorPage(monitor);
  let awaitedCheck = 0;
  let shownCheck, polling, movedAfter;
  const [errors, config, timeline, deliveries] = [h("div"), h("div"), h("div"), h("div")];

  const checkNow = action("Check now", errors, async () => {
    awaitedCheck = (await send("POST", `${path}/checks`)).number;
    toast(`Check ${awaitedCheck} is on its way.`);
    show(await get(path));
  });
  checkNow.classList.add("primary");
  const pause = action("Pause", errors, async () =>
    show(await send("POST", `${path}/${monitor.paused ? "resume" : "pause"}`)));
  const move = moveButton(async () => {
    movedAfter = monitor.latest_check.number;
    show(await send("POST", `${path}/resume?move=true`));
    toast("Moved. The next check uses the current providers: choose Check now, or wait for it.");
  });
  const report = action("Current report", errors, async () => go(runPath((await get(`${path}/report`)).id)));
  const remove = () => confirmThen(`Remove ${name}?`,
    "Its schedule and timeline are deleted. The reports of its checks stay at their addresses.",
    "Remove the monitor", () => send("DELETE", path).then(() => go("/monitors")));

  function show(latest) {
    monitor = latest;
    const check = monitor.latest_check;
    pause.textContent = monitor.paused ? "Resume" : "Pause";
    report.hidden = !check;
    move.hidden = !canMove(check?.problem) || check.number === movedAfter;
    redraw(config, monitor, configOf);
    redraw(deliveries, monitor.deliveries, deliveriesOf);
    if (shownCheck !== JSON.stringify(check)) {
      shownCheck = JSON.stringify(check);
      const ifNone = empty("No check yet", "The first check is the baseline. Choose Check now, or wait for the schedule.");
      load(timeline, () => pagedList(`${path}/checks`, {}, { list: h("ol.timeline"), row: checkRow, ifNone }));
    }
    const isBusy = check?.state === "running" || (check?.number ?? 0) < awaitedCheck;
    clearTimeout(polling);
    // A poll that fails leaves the page as it is, and the next one tries again.
    const poll = () => signal.aborted || get(path).catch(() => monitor).then(show);
    polling = setTimeout(poll, isBusy ? BUSY_POLL_MS : IDLE_POLL_MS);
  }

  show(monitor);
  return h("div.stack",
    pageHead(name, monitor.goal.question),
    h("div.actions", checkNow, report, pause, move, h("a.button", { href: `${path}?edit=1` }, "Edit"),
      h("button.quiet", { onclick: remove }, "Remove")),
    errors,
    h("div.with-side.apart",
      h("section.stack", h("h2.label", "Timeline"), timeline),
      h("div.stack", h("section.card", config), deliveries)));
}

function configOf(monitor) {
  const each = (items) => items.length > 0 && items.map((item) => prose("p", item));
  const rows = {
    State: badge(monitor.paused ? "paused" : "active"),
    Schedule: monitor.cadence ? `${capitalised(monitor.cadence)} (${monitor.time_zone})` : "None. Set one under Edit.",
    Next: each(monitor.next_times.map(moment)),
    "This month": `${dollars(monitor.spent_this_month_usd)} of ${dollars(monitor.monthly_budget_usd)}`,
    "At most": `${dollars(monitor.goal.budget)} a check, ${dollars(monitor.most_per_month_usd)} a month`,
    Sources: each(monitor.goal.sources),
    Tells: each(monitor.targets) || "No one. Changes show only here.",
    About: monitor.targets.length > 0 && `Changes of ${monitor.threshold} importance and up`,
    Digest: monitor.digest && capitalised(monitor.digest),
  };
  return h("dl.terms", Object.entries(rows).map(([name, value]) => value && [h("dt", name), h("dd", value)]));
}

function deliveriesOf(all) {
  return all.length > 0 && h("section.card", h("h2.label", "Deliveries"),
    table(["To", "State"], all.map(({ target, due_at, cause, state }) =>
      [[target, h("p.hint", moment(due_at)), h("p.hint", cause)], badge(state)])));
}
