// What a run has done: its steps, sources, facts and spend.

import { details, h, outsideLink, prose, redraw, table } from "../parts/dom.js";
import { folded } from "../parts/forms.js";
import { note } from "../parts/messages.js";
import { capitalised, counted, dollars, placeOf } from "../parts/words.js";
import { isOpen } from "./state.js";

export function activityView(plan, evidence) {
  const steps = feed("Steps", "No step has ended yet.", { isNewestFirst: true });
  const sources = feed("Sources", "No source has been read.");
  const facts = feed("Facts", "No fact has been found.");
  const titles = new Map();
  const notices = h("div.stack", { role: "status" });
  const now = h("div");
  const spent = h("div");
  const payees = h("div");
  const byPayee = folded("By step and payee", payees);
  steps.element.firstChild.after(now);

  const element = h("div.stack", notices,
    h("div.activity",
      h("div.stack", plan, steps.element),
      h("div.stack",
        h("section.card", h("header.card-head", h("h2.label", "Spend")), spent, byPayee),
        sources.element, facts.element)));

  function update(run) {
    redraw(notices, run.notices, (all) => all.map((notice) => note(null, notice)));
    redraw(now, isOpen(run) && run.state === "running" && run.step, (step) => step && prose("p.now", step));
    redraw(spent, [run.usage, run.budget_usd], spendAgainstCap);
    byPayee.hidden = !run.spend.length;
    redraw(payees, run.spend, (all) => table(["Step", "Payee", "Calls", "Cost"],
      all.map((each) => [each.step, each.model, each.calls, dollars(each.cost_usd)]), 2));
  }

  const on = {
    step: (step) => steps.put(step.key, stepRow(step)),
    source(source) {
      titles.set(source.id, source.title || placeOf(source.url));
      sources.put(source.id, h("li",
        outsideLink(source.url, titles.get(source.id)), details(placeOf(source.url), source.published)));
    },
    fact: (fact) => facts.put(fact.id, h("li",
      evidence.opener(prose("span", fact.claim), [fact]),
      details(titles.get(fact.source_id), fact.recalled && "from memory"))),
  };
  return { element, update, on };
}

function feed(title, ifNone, { isNewestFirst = false } = {}) {
  const rows = new Map();
  const count = h("span.muted");
  const list = h("ul.feed", { tabindex: 0, "aria-label": title, hidden: true });
  const none = h("p.muted", ifNone);

  function put(key, row) {
    if (rows.has(key)) rows.get(key).replaceWith(row);
    else if (isNewestFirst) list.prepend(row);
    else list.append(row);
    rows.set(key, row);
    count.textContent = rows.size;
    list.hidden = false;
    none.remove();
  }

  return { element: h("section.card", h("header.card-head", h("h2.label", title), count), none, list), put };
}

function stepRow(step) {
  const time = new Date(step.started_at).toLocaleTimeString([], { timeStyle: "medium", hour12: false });
  return h("li.step", { class: step.failed && "failed" },
    h("time", { datetime: step.started_at }, time),
    h("div",
      h("p", h("strong", capitalised(step.activity)), " ", h("bdi", step.target)),
      details(step.failed && "Failed", step.note && h("bdi", step.note), step.backend,
        step.researcher, step.reused && "reused")));
}

function spendAgainstCap([usage, cap]) {
  const tokens = usage.input_tokens + usage.output_tokens;
  return [
    h("p.amount", dollars(usage.cost_usd), cap !== null && h("span.muted", ` of ${dollars(cap)}`)),
    cap > 0 && h("progress", { max: cap, value: usage.cost_usd, "aria-label": "Budget spent" }),
    details(counted(usage.model_calls, "model call"), counted(usage.searches, "search"), counted(tokens, "token")),
  ];
}
