// A report's text, in the order of doggedly/reports/outline.py.

import { details, h, isWebAddress, outsideLink, prose, table } from "../parts/dom.js";
import { folded } from "../parts/forms.js";
import { badge, note } from "../parts/messages.js";
import { STOPPED_BECAUSE, counted, day, placeOf } from "../parts/words.js";
import { Citations } from "./citations.js";
import { inOneCell, withRowsJoined } from "./passages.js";

const IMPLICIT_CRITERION = "The question is answered.";

export function article(report, evidence) {
  const citations = new Citations(report, evidence);
  const { answer: text, answer_fact_ids: fact_ids, answer_inference: inference } = report;
  return h("article.report",
    text && h("section.answer", { class: text.length > 320 && "long" },
      h("h2.label", "Answer"), runOn([citations.sentence({ text, fact_ids, inference })])),
    caveats(report),
    report.sections.map((each) => section(each, report, citations)),
    titled("Disagreements", report.disputes.map((each) => dispute(each, citations))),
    criteria("Criteria", report.criteria.filter(({ kind }) => kind === "criterion"), citations),
    criteria("Constraints", report.criteria.filter(({ kind }) => kind === "constraint"), citations),
    report.gaps.length > 0 && titled("Gaps", [h("ul", report.gaps.map((gap) => prose("li", gap)))]),
    report.confidence && titled("Confidence", [prose("p", report.confidence)]),
    sources(report, citations));
}

function titled(heading, content) {
  return content.some(Boolean) && h("section", prose("h2", heading), content);
}

function caveats({ status, stop_reason, model, answer, sections }) {
  const why = stop_reason === "criteria_met"
    ? "Some of the research could not be completed."
    : `The run stopped because ${STOPPED_BECAUSE[stop_reason]}.`;
  return [
    status === "declined" && note("Declined.", "The model refused to research this question.", "warn"),
    status === "no_evidence" &&
      note("No evidence.", "The run found nothing that answers this question.", "warn"),
    status === "partial" && note("Partial report.", why, "warn"),
    !model && Boolean(answer || sections.length) &&
      note("Extractive report.", "It is made of quotes; no model wrote it."),
  ];
}

function repeatsAnswer({ text, verbatim, fact_ids }, report) {
  const isSaid = verbatim ? report.answer?.includes(text) : text === report.answer;
  return isSaid && fact_ids.every((id) => report.answer_fact_ids.includes(id));
}

function section({ heading, sentences, style, table: grid }, report, citations) {
  const compared = grid && comparison(grid, citations);
  const kept = sentences.filter((each) => !repeatsAnswer(each, report));
  const written = withRowsJoined(kept, citations).map((each) => citations.sentence(each, heading));
  const body = written.length > 0 &&
    (style === "bullets" ? h("ul", written.map((each) => prose("li", each))) : runOn(written));
  return titled(heading, [compared, body]);
}

function runOn(sentences) {
  const blocks = [];
  for (const sentence of sentences) {
    if (sentence.localName !== "span") blocks.push(sentence);
    else if (blocks.at(-1)?.localName === "p") blocks.at(-1).append(" ", sentence);
    else blocks.push(prose("p", sentence));
  }
  return blocks;
}

function comparison({ columns, rows }, citations) {
  function cell(value, at) {
    if (!value.fact_ids.length) return h("span.muted", "unknown");
    const text = inOneCell(value.text, columns[at], citations.facts(value.fact_ids));
    return citations.sentence({ ...value, text, verbatim: false });
  }
  return table(["", ...columns], rows.map((row) => [h("strong", row.label), ...row.cells.map(cell)]));
}

function quoted(fact, citations) {
  return citations.sentence({ text: fact.quote, fact_ids: [fact.id], isTestimony: true });
}

function dispute({ sides }, citations) {
  function testimony(fact) {
    const source = citations.sources.get(fact.source_id);
    return [prose("blockquote", quoted(fact, citations)), details(source.title, source.published ?? "undated")];
  }
  return h("div.sides", sides.map((side, at) =>
    h("div.side", h("h3.label", at ? "Against it" : "One side"), citations.facts(side).map(testimony))));
}

function criteria(heading, given, citations) {
  if (!given.length || (given.length === 1 && given[0].text === IMPLICIT_CRITERION)) return null;
  return titled(heading, [h("ul.criteria", given.map((each) =>
    h("li", badge(each.met ? "met" : "not met"), prose("div", citations.sentence({ ...each, isTestimony: true })))))]);
}

function sources(report, citations) {
  const cited = [...citations.numbers.keys()].map((id) => citations.sources.get(id));
  const others = report.sources.filter((source) => !citations.numbers.has(source.id));
  const entry = (source) => reference(source, citations);
  return titled("Sources", [
    cited.length > 0 && h("ol.references", cited.map(entry)),
    others.length > 0 && folded(`Read but not cited: ${others.length}`, h("ul.references", others.map(entry))),
  ]);
}

function reference(source, citations) {
  const facts = [...citations.cited].filter((fact) => fact.source_id === source.id);
  const authors = source.authors.slice(0, 3).join(", ") + (source.authors.length > 3 ? " et al." : "");
  const original = citations.numbers.get(source.copy_of);
  return h("li",
    source.retracted && [badge("retracted"), " "],
    outsideLink(source.url, source.title || placeOf(source.url)),
    details(isWebAddress(source.url) ? source.url : placeOf(source.url), authors, source.venue,
      source.published, source.doi && `doi:${source.doi}`, `read ${day(source.fetched_at)}`,
      original && `copy of [${original}]`,
      facts.length > 0 && citations.evidence.opener(h("span.link", counted(facts.length, "quote")), facts)));
}
