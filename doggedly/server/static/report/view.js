// A report, with what can be done with it.

import { get, request, starter } from "../parts/api.js";
import { fill, h, prose } from "../parts/dom.js";
import { action, field, form, money, select, textarea } from "../parts/forms.js";
import { note } from "../parts/messages.js";
import { go, runPath, withQuery } from "../parts/navigation.js";
import { STOPPED_BECAUSE, counted, dollars, moment } from "../parts/words.js";
import { article } from "./article.js";

const FORMATS = [
  ["markdown", "Markdown"], ["pdf", "PDF"], ["docx", "Word"], ["html", "Web page"],
  ["text", "Plain text"], ["json", "JSON"], ["bibtex", "BibTeX"], ["ris", "RIS"],
  ["csl-json", "CSL JSON"], ["bundle", "Evidence bundle"],
];

export async function reportView(id, query, evidence) {
  const latest = await get(`${runPath(id)}/report`);
  const version = query.get("version");
  const report = version ? await get(`${runPath(id)}/report`, { version }) : latest;
  return h("div.reading",
    h("div.stack",
      report.version < latest.version &&
        note(`Version ${report.version} of ${latest.version}.`, "A later report has replaced it.", "warn"),
      report.facts.length > 0 && h("p.tip.above", "Tap any sentence to see its quote in the source."),
      article(report, evidence),
      followUp(id)),
    h("div.report-tools.stack",
      report.facts.length > 0 && h("p.tip", "Click any sentence to see its quote in the source."),
      h("section.card.stack", exporting(report), auditing(report)),
      h("section.card.stack", h("h2.label", "About this report"), about(report), versions(report, latest.version))));
}

function exporting({ id, version }) {
  const errors = h("div");
  const format = select("format", FORMATS, "markdown", { "aria-label": "Format" });
  // Fetched and not linked, so that a refusal shows on the page.
  const button = action("Export", errors, async () => {
    const response = await request(withQuery(`${runPath(id)}/export`, { format: format.value, version }));
    const download = decodeURIComponent(response.headers.get("Content-Disposition").split("''")[1]);
    const href = URL.createObjectURL(await response.blob());
    h("a", { href, download }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  });
  return [h("h2.label", "Export and check"), h("div.filters", format, button), errors];
}

function auditing({ id, version }) {
  const result = h("div.stack", { role: "status" });
  const button = action("Audit the citations", result, async () => {
    const { ok, faults, quotes, statements, snapshots } = await get(`${runPath(id)}/audit`, { version });
    const checked = `Checked ${counted(statements, "statement")} and ${counted(quotes, "quote")} ` +
      `against ${counted(snapshots, "stored source")}.`;
    fill(result,
      note(ok ? "The audit passed." : `The audit found ${counted(faults.length, "fault")}.`, checked, ok ? "good" : "bad"),
      faults.map((fault) => note(`${fault.place}:`, `${fault.problem} ${fault.text}`, "bad")));
  });
  return [button, result];
}

function about({ usage, checks, model, created_at, stop_reason }) {
  const tokens = usage.input_tokens + usage.output_tokens;
  const rows = {
    Cost: dollars(usage.cost_usd),
    Written: moment(created_at),
    Model: model ?? "None",
    Work: [counted(usage.searches, "search"), counted(usage.fetches, "fetch"),
      counted(usage.model_calls, "model call"), counted(tokens, "token")].join(", "),
    Checked: checks.sentences > 0 && `${counted(checks.sentences, "sentence")}: ${checks.repaired} repaired, ` +
      `${checks.replaced} replaced by a quote, ${checks.dropped} dropped`,
    Stopped: `Because ${STOPPED_BECAUSE[stop_reason]}`,
  };
  return h("dl.terms", Object.entries(rows).map(([name, value]) => value && [h("dt", name), prose("dd", value)]));
}

function versions({ id, version }, last) {
  const link = (number) => h("a.button", {
    href: withQuery(runPath(id), { version: number < last ? number : null }),
    "aria-current": number === version && "true",
  }, `Version ${number}`);
  return last > 1 &&
    h("nav.switcher", { "aria-label": "Versions" }, Array.from({ length: last }, (_, at) => link(at + 1)));
}

function followUp(id) {
  const start = starter(`${runPath(id)}/ask`);

  async function submit(data) {
    const budget = data.get("budget") ? Number(data.get("budget")) : null;
    go(runPath((await start({ question: data.get("question"), budget })).id));
  }

  return h("section.card.apart", form({ label: "Ask", submit },
    field("Ask a follow-up", textarea("question", "", { required: true }),
      "It starts a new run with this run's evidence."),
    h("div.pair", field("Budget in dollars", money("budget", null, { placeholder: "Same as this run" })))));
}
