import { details, h, outsideLink, prose } from "../parts/dom.js";
import { badge, problem } from "../parts/messages.js";
import { runPath } from "../parts/navigation.js";
import { counted, day, dollars, moment, placeOf } from "../parts/words.js";
import { blocksOf, contextOf } from "../report/passages.js";

export function outcomeOf(check) {
  return check.state === "changed" ? counted(check.changes.length, "change") : check.state;
}

export function checkRow(check) {
  const { checked, changed, down, left } = check.coverage;
  return h(`li.stack.${check.state}`,
    h("header",
      h("div.actions", h("h3", `Check ${check.number}`), badge(check.state)),
      details(moment(check.started_at), checked > 0 && `${checked} checked`,
        changed > 0 && `${changed} with new text`, down > 0 && `${down} down`,
        left > 0 && `${left} left for the next check`, dollars(check.usage.cost_usd),
        h("a", { href: runPath(check.id) }, "Open the run"))),
    check.problem && problem(check.problem, "note"),
    check.changes.map(changeCard),
    check.gaps.map((gap) => prose("p.hint", gap)));
}

function changeCard({ kind, importance, before, after }) {
  return h("div.card.stack",
    h("div.actions", badge(kind), h("span.hint", `${importance} importance`)),
    h("div.sides", side("Before", before), side("After", after)));
}

function side(name, quoted) {
  const context = quoted && contextOf(quoted, "");
  return quoted && h(`div.side.${name.toLowerCase()}`,
    h("h4.label", name),
    context && prose("p.hint", context),
    h("blockquote", blocksOf(quoted.quote, [quoted])),
    details(outsideLink(quoted.url, quoted.title || placeOf(quoted.url)), `read ${day(quoted.fetched_at)}`,
      quoted.ocr && "read by OCR"));
}
