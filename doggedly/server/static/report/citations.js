import { h } from "../parts/dom.js";
import { badge } from "../parts/messages.js";
import { blocksOf, contextOf } from "./passages.js";

const LOW_CONFIDENCE = 0.5;

/** Makes sentences that open their quotes, and numbers the sources as they are first cited. */
export class Citations {
  numbers = new Map();
  cited = new Set();

  constructor(report, evidence) {
    this.report = report;
    this.evidence = evidence;
    this.sources = new Map(report.sources.map((source) => [source.id, source]));
    this.byId = new Map(report.facts.map((fact) => [fact.id, fact]));
  }

  facts(ids) {
    return ids.map((id) => this.byId.get(id)).filter((fact) => this.sources.has(fact?.source_id));
  }

  /** A span if the sentence is one line of text, and a div if it holds code, a table or more. */
  sentence(sentence, heading) {
    const facts = this.facts(sentence.fact_ids);
    const blocks = blocksOf(sentence.text, facts);
    const notes = [this.#numbersOf(facts), this.#remarksOn(sentence, facts), this.#whereIs(sentence, facts, heading)];
    const lastLine = blocks.findLast((block) => block.localName === "p");
    let element;
    if (blocks.length === 1 && lastLine) {
      const words = [...lastLine.childNodes];
      element = h("span", sentence.verbatim && this.report.model ? h("q", words) : words, notes);
    } else {
      lastLine?.append(h("span", notes));
      element = h("div.passage", blocks, !lastLine && h("p.hint", "From", notes));
    }
    return facts.length ? this.evidence.opener(element, facts, this.#rivalsOf(facts)) : element;
  }

  #numbersOf(facts) {
    for (const fact of facts) {
      this.cited.add(fact);
      if (!this.numbers.has(fact.source_id)) this.numbers.set(fact.source_id, this.numbers.size + 1);
    }
    const numbers = [...new Set(facts.map((fact) => this.numbers.get(fact.source_id)))];
    return numbers.sort((a, b) => a - b).map((number) => ["\u2060", h("sup", `[${number}]`)]);
  }

  #remarksOn(sentence, facts) {
    const holds = {
      inference: sentence.inference,
      disputed: !sentence.isTestimony && facts.some((fact) => fact.status === "disputed"),
      "retracted source": facts.some((fact) => this.sources.get(fact.source_id).retracted),
      "read by OCR": facts.some((fact) => fact.ocr),
      "low confidence": (sentence.confidence ?? 1) < LOW_CONFIDENCE,
    };
    return Object.keys(holds).filter((remark) => holds[remark]).map((remark) => [" ", badge(remark)]);
  }

  #whereIs({ text, verbatim, isTestimony }, facts, heading) {
    if (this.report.model && !verbatim && !isTestimony) return [];
    const places = facts.filter((fact) => text.includes(fact.quote))
      .map((fact) => contextOf(fact, this.sources.get(fact.source_id).title, heading));
    const where = [...new Set(places.filter(Boolean))].join("; ");
    return where ? [" ", h("small.muted", `(${where})`)] : [];
  }

  #rivalsOf(facts) {
    const isOurs = (side) => facts.some((fact) => side.includes(fact.id));
    const ids = this.report.disputes
      .filter(({ sides }) => sides.some(isOurs))
      .flatMap(({ sides }) => sides.filter((side) => !isOurs(side)).flat());
    return this.facts([...new Set(ids)]);
  }
}
