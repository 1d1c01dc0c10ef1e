// One run: its activity while it works, and its report once it has one.

import { get, send } from "../parts/api.js";
import { details, fill, h, isWebAddress, outsideLink, prose, redraw } from "../parts/dom.js";
import { badge, load, note, problem } from "../parts/messages.js";
import { keepInAddress, runPath } from "../parts/navigation.js";
import { capitalised, moment } from "../parts/words.js";
import { evidencePanel } from "../report/evidence.js";
import { reportView } from "../report/view.js";
import { activityView } from "./activity.js";
import { planView } from "./plan.js";
import { awaitsReview, isOpen, stateLabel } from "./state.js";
import { steeringBar } from "./steering.js";
import { follow } from "./stream.js";

export async function runPage({ name: id, query, signal }) {
  const first = await get(runPath(id));

  async function steer(method, verb, body) {
    const run = await send(method, `${runPath(id)}/${verb}`, body);
    if (signal.aborted) return run;
    show(run);
    // The stream may have ended, or have been ahead of this reply.
    followAgain();
    return run;
  }

  const evidence = evidencePanel(id, signal);
  const plan = planView(steer);
  const activity = activityView(plan.element, evidence);
  const steering = steeringBar(steer);
  const report = h("div");
  const tabs = tabBar({ report, activity: activity.element }, query, evidence.close);
  const state = h("div.run-state", { role: "status" });
  const connection = h("div", { role: "status" });
  const trouble = h("div");
  let hadReport = false;

  function show(run) {
    const hasReport = !isOpen(run) && Boolean(run.report_status);
    const doing = run.state === "running" && !awaitsReview(run) && `${capitalised(run.phase)}…`;
    redraw(state, [stateLabel(run), doing], ([word]) => [badge(word), doing && h("span", doing)]);
    redraw(trouble, run.problem, (found) => found && problem(found));
    steering.update(run);
    plan.update(run);
    activity.update(run);
    tabs.update(hasReport);
    if (hasReport && !hadReport) load(fill(report), () => reportView(id, query, evidence));
    hadReport = hasReport;
  }

  show(first);
  const followAgain = follow(id, signal, {
    ...activity.on,
    status: show,
    lost: (isLost) => redraw(connection, isLost, () => isLost &&
      note("Reconnecting…", "The server does not answer. Nothing is lost; this page will catch up.", "warn")),
  });

  return h("div.run.stack",
    h("header.run-head",
      h("h1", { dir: "auto", class: first.question.length > 160 && "long" }, first.question),
      h("div.run-facts", state,
        details(moment(first.started_at), prose("span", first.id),
          isWebAddress(first.ui_url) && outsideLink(first.ui_url, "Open in Temporal")))),
    connection, trouble, steering.element, tabs.element, report, activity.element, evidence.element);
}

function tabBar(views, query, onSwitch) {
  let chosen = query.get("view") === "activity" ? "activity" : "report";
  const buttons = Object.keys(views).map((name) =>
    h("button", { value: name, onclick: () => choose(name) }, capitalised(name)));
  const element = h("div.tabs", { role: "group", "aria-label": "View" }, buttons);

  function choose(name) {
    chosen = name;
    keepInAddress({ view: name === "activity" ? name : null, version: query.get("version") });
    onSwitch();
    update(true);
  }

  function update(hasReport) {
    const shown = hasReport ? chosen : "activity";
    element.hidden = !hasReport;
    for (const button of buttons) {
      button.ariaPressed = String(button.value === shown);
      views[button.value].hidden = button.value !== shown;
    }
  }

  return { element, update };
}
