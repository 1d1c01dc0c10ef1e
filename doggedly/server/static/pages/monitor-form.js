// Adding a monitor, and editing one.

import { get, send } from "../parts/api.js";
import { h, pageHead } from "../parts/dom.js";
import {
  checkbox, field, folded, form, input, linesOf, money, openDialog, select, textarea,
} from "../parts/forms.js";
import { furtherFields, mainFields, modelNote, readGoal } from "../parts/goal-fields.js";
import { toast } from "../parts/messages.js";
import { go, monitorPath } from "../parts/navigation.js";

const TARGETS = {
  email: "E-mail addresses",
  slack: "Slack webhooks",
  webhook: "Webhooks",
  markdown: "Markdown folders",
  atom: "Atom feed files",
};
const THRESHOLDS = [["low", "Every change"], ["medium", "Medium importance and up"], ["high", "High importance only"]];
const DIGESTS = [["", "At once"], ["daily", "In a daily digest"], ["weekly", "In a weekly digest"]];

export async function newMonitorPage() {
  const choices = await monitorChoices();
  const time_zone = Intl.DateTimeFormat().resolvedOptions().timeZone;

  async function submit(data) {
    arriveAt(await send("POST", "/monitors", { name: data.get("name").trim(), goal: readGoal(choices, data), ...readOptions(data) }));
  }

  return h("div.narrow.stack",
    pageHead("New monitor", "The first check is the baseline. Later ones report only what has changed."),
    modelNote(choices),
    h("div.card", form({ label: "Add monitor", submit },
      field("Name", input("name", "", { required: true, "data-first": true, placeholder: "heat-pump-grants" }),
        "Letters, digits, dots, hyphens and underscores."),
      fields(choices, { goal: {}, cadence: "every 1d", time_zone, targets: [] }))));
}

export async function editMonitorPage(monitor) {
  const [path, choices] = [monitorPath(monitor.name), await monitorChoices()];

  async function submit(data) {
    const options = changes(readOptions(before), readOptions(data));
    const clear = [...data.getAll("clear"), ...(options.digest === null ? ["digest"] : [])];
    const edited = await send("PATCH", path, { ...options, goal: changes(readGoal(choices, before), readGoal(choices, data)), clear });
    toast(edited.new_baseline ? "Saved. The next check takes a new baseline." : "Saved.");
    arriveAt(edited);
  }

  const editing = form({ label: "Save changes", submit, beside: h("a.button", { href: path }, "Back") },
    fields(choices, monitor));
  const before = new FormData(editing);
  return h("div.narrow.stack", pageHead(`Edit ${monitor.name}`), h("div.card", editing));
}

async function monitorChoices() {
  const choices = await get("/choices");
  const options = choices.options.filter((option) => option.for_monitors)
    .map((option) => (option.name === "budget" ? { ...option, label: "Budget for one check, in dollars" } : option));
  return { ...choices, options };
}

function changes(old, wanted) {
  const differs = ([name, value]) => JSON.stringify(value) !== JSON.stringify(old[name]);
  return Object.fromEntries(Object.entries(wanted).filter(differs));
}

function fields(choices, monitor) {
  const [, kind = "every", when = ""] = monitor.cadence?.match(/^(every|cron) (.*)/) ?? [];
  return [
    mainFields(choices, monitor.goal),
    h("div.pair",
      field("Schedule", select("kind", [["every", "At an interval"], ["cron", "By a cron line"]], kind)),
      field("When", input("when", when, { required: true }), "Such as 6h, 1d or 2w; or 0 8 * * 1 for cron.")),
    h("div.pair",
      field("Time zone", input("time_zone", monitor.time_zone)),
      field("Monthly budget in dollars",
        money("monthly_budget", monitor.monthly_budget_usd ?? choices.monthly_budget_usd, { max: choices.max_budget_usd }))),
    noticeFields(choices, monitor),
    furtherFields(choices, monitor.goal),
  ];
}

function noticeFields(choices, monitor) {
  const writesFiles = choices.folders === null;
  const kinds = Object.keys(TARGETS).filter((kind) => writesFiles || !["markdown", "atom"].includes(kind));
  const hasTargets = monitor.targets.length > 0;
  return folded("Notifications",
    h("p.hint", hasTargets
      ? `Now: ${monitor.targets.join("; ")}. A field that you fill in replaces those of its kind.`
      : "One to a line. With none, changes show only on the timeline."),
    h("div.pair",
      kinds.map((kind) => h("div",
        field(TARGETS[kind], textarea(kind, "", { rows: 1 })),
        hasTargets && checkbox("clear", `Remove all: ${TARGETS[kind]}`, false, kind))),
      field("Signing secret", input("webhook_secret"), "For webhooks. Left empty, one is made or kept.")),
    h("div.pair",
      field("Tell about", select("threshold", THRESHOLDS, monitor.threshold)),
      field("Send", select("digest", DIGESTS, monitor.digest))));
}

function readOptions(data) {
  const text = (name) => data.get(name).trim() || null;
  const targets = Object.keys(TARGETS).map((kind) => [kind, linesOf(data.get(kind))]);
  return {
    [data.get("kind")]: text("when"),
    time_zone: text("time_zone"),
    monthly_budget: text("monthly_budget") && Number(text("monthly_budget")),
    threshold: text("threshold"),
    digest: text("digest"),
    webhook_secret: text("webhook_secret"),
    ...Object.fromEntries(targets.filter(([, addresses]) => addresses.length)),
  };
}

function arriveAt({ name, webhook_secret: secret }) {
  go(monitorPath(name));
  if (!secret) return;
  openDialog("Copy the webhook secret", (close) => h("div.stack",
    field("Secret", textarea("secret", secret, { readonly: true, onfocus: (event) => event.target.select() }),
      "It signs each notice, and is shown only this once."),
    h("p", h("button.primary", { onclick: close }, "Done"))));
}
