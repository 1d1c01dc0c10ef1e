// Reads the light Markdown of a quote: fenced code, table rows and lines of text.

import { h, prose, table } from "../parts/dom.js";
import { withCode } from "../parts/words.js";

const PIECE = new RegExp([
  /^[ \t]*(?<fence>`{3,}|~{3,})[^`\n]*\n(?<code>[^]*?)(?:^[ \t]*\k<fence>[`~]*[ \t]*$|(?![^]))/,
  /^(?<rows>[ \t]*\|.*(?:\n[ \t]*\|.*)+)/,
  /^.*\S.*/,
].map((pattern) => pattern.source).join("|"), "gm");
const DIRECTION_MARKS = /[\u202a-\u202e\u2066-\u2069]/g;
const isRule = (row) => row.includes("-") && /^[|:\s-]*$/.test(row);

function cellsOf(row) {
  const cells = row.trim().replace(/^\||\|$/g, "").split(/(?<!\\)\|/);
  return cells.map((cell) => cell.trim().replaceAll("\\|", "|"));
}

/** Puts each quoted row under the header of its table. */
function withHeaders(text, facts) {
  for (const { quote, header } of facts) {
    if (header && !text.includes(`${header}\n`)) {
      text = text.replace(quote, () => `\n\n${header}\n${quote}\n\n`);
    }
  }
  return text;
}

/** A quote's context, less its source's title, the heading it is shown under, and a row's header. */
export function contextOf({ context, header }, title, heading = "") {
  const path = header && context?.endsWith(header) ? context.slice(0, -header.length) : context ?? "";
  const parts = path.split(" > ").filter(Boolean);
  const below = parts.slice(parts.indexOf(heading.split(" > ").at(-1)) + 1);
  return below.filter((part) => part !== title).join(" > ").replace(DIRECTION_MARKS, "");
}

/** Neighbours that quote rows of one table become one table. */
export function withRowsJoined(sentences, citations) {
  const joined = [];
  let lastTable = null;
  for (const sentence of sentences) {
    const [fact, another] = citations.facts(sentence.fact_ids);
    const isRow = !another && fact?.header && fact.quote === sentence.text;
    const ofTable = isRow && [fact.header, fact.context, fact.source_id, fact.status].join();
    if (isRow) {
      const start = ofTable === lastTable ? joined.pop() : { ...sentence, text: fact.header, fact_ids: [] };
      joined.push({ ...start, text: `${start.text}\n${fact.quote}`, fact_ids: [...start.fact_ids, fact.id] });
    } else {
      joined.push(sentence);
    }
    lastTable = ofTable;
  }
  return joined;
}

/** Paragraphs, code and tables. */
export function blocksOf(text, facts = []) {
  const blocks = [];
  let endOfLine = null;
  for (const piece of withHeaders(text, facts).matchAll(PIECE)) {
    const { fence, code, rows } = piece.groups;
    // A line that was only wrapped goes on in the same paragraph.
    const goesOn = piece.index - 1 === endOfLine && !/^\s*([-*|#]|\d+\.)/.test(piece[0]);
    endOfLine = fence || rows ? null : piece.index + piece[0].length;
    if (fence) {
      blocks.push(h("pre", h("code", code.trimEnd())));
    } else if (rows) {
      const [head = [], ...body] = rows.split("\n").filter((row) => !isRule(row)).map(cellsOf);
      blocks.push(table(head.map(withCode), body.map((row) => row.map(withCode))));
    } else if (goesOn) {
      blocks.at(-1).append(" ", ...withCode(piece[0].trim()));
    } else {
      blocks.push(prose("p", withCode(piece[0].trim().replace(/^\|\s*(.*?)\s*\|?$/, "$1"))));
    }
  }
  return blocks;
}

/** Of a quoted row, the values under the same column's name, or else all with their names. */
export function inOneCell(text, column, facts) {
  const header = facts.find((fact) => fact.quote === text)?.header;
  if (!header || text.includes("\n")) return text;
  const values = cellsOf(text);
  const pairs = cellsOf(header.split("\n")[0]).map((name, at) => [name, values[at] ?? ""]);
  const same = pairs.filter(([name]) => name.toLowerCase() === column.toLowerCase());
  if (same.length) return same.map(([, value]) => value).join("; ");
  const alike = pairs.filter(([name]) => name.toLowerCase().includes(column.toLowerCase()));
  return (alike.length ? alike : pairs).map((pair) => pair.join(": ")).join("; ");
}
