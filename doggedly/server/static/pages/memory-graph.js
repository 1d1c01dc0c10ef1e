// An entity and its neighbours. They stand in columns, which keeps their names apart.

import { h, svg, table } from "../parts/dom.js";
import { folded } from "../parts/forms.js";
import { shortened } from "../parts/words.js";

const MOST_NEIGHBOURS = 16;
const ROW = 56;
const NODE = { width: 176, height: 34, letters: 22 };
const HALF = NODE.width / 2;

export function neighbourhood(name, relations, addressOf) {
  const neighbours = neighboursOf(name, relations);
  const drawn = neighbours.slice(0, MOST_NEIGHBOURS);
  const { width, height, centre, placed } = matchMedia("(max-width: 48rem)").matches ? below(drawn) : around(drawn);
  const picture = svg("svg.graph",
    { viewBox: `0 0 ${width} ${height}`, role: "group", "aria-label": `Neighbours of ${name}` },
    placed.map(edge),
    svg("g.centre", node({ name, ...centre })),
    placed.map((each) => svg("a", { href: addressOf(each.name), "aria-label": each.name }, node(each))));
  const link = (entity) => h("a", { href: addressOf(entity) }, entity);
  return [
    h("div.card", picture),
    drawn.length < neighbours.length && h("p.hint", `The ${drawn.length} closest of ${neighbours.length} neighbours.`),
    folded("All relations", table(["Subject", "Relation", "Object"],
      relations.map(({ subject, predicate, object }) => [link(subject), predicate, link(object)]))),
  ];
}

/** Those with the most relations first. */
function neighboursOf(name, relations) {
  // The API joins spellings, so the entity is the end whose words are most like its name.
  const wordsOf = (text) => (text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? []).map((word) => word.slice(0, 4));
  const own = wordsOf(name);
  const likeness = (text) => wordsOf(text).reduce((sum, word) => sum + (own.includes(word) ? 1 : -1), 0);
  const found = new Map();
  for (const { subject, predicate, object } of relations) {
    const isSubject = likeness(subject) >= likeness(object);
    const other = isSubject ? object : subject;
    const neighbour = found.get(other.toLowerCase()) ?? { name: other, predicate, isSubject, count: 0 };
    neighbour.count += 1;
    found.set(other.toLowerCase(), neighbour);
  }
  return [...found.values()].sort((one, other) => other.count - one.count);
}

function node({ name, x, y }) {
  const { width, height, letters } = NODE;
  return [
    svg("title", name),
    svg("rect", { x: x - width / 2, y: y - height / 2, width, height, rx: height / 2 }),
    svg("text", { x, y }, shortened(name, letters)),
  ];
}

// In both layouts `lead` is the path from the entity to `level`, where the edge turns to its neighbour.

function around(neighbours) {
  const columns = [0, 1].map((side) => neighbours.filter((_, at) => at % 2 !== side));
  const [width, height] = [840, columns[1].length * ROW];
  const centre = { x: width / 2, y: height / 2 };
  const placed = columns.flatMap((column, side) => column.map((neighbour, at) => {
    const way = side ? 1 : -1;
    const y = centre.y + (at - (column.length - 1) / 2) * ROW;
    const [start, bend, level] = [0, 15, 30].map((step) => centre.x + way * (HALF + step));
    const lead = `M${start} ${centre.y}C${bend} ${centre.y} ${bend} ${y} ${level} ${y}`;
    return { ...neighbour, x: centre.x + way * (centre.x - HALF - 2), y, level, lead };
  }));
  return { width, height, centre, placed };
}

function below(neighbours) {
  const [width, height] = [330, (neighbours.length + 1) * ROW];
  const centre = { x: HALF + 2, y: ROW / 2 };
  const placed = neighbours.map((neighbour, at) => {
    const y = centre.y + (at + 1) * ROW;
    return { ...neighbour, x: width - HALF - 2, y, level: 32, lead: `M20 ${centre.y}V${y - 12}q0 12 12 12` };
  });
  return { width, height, centre, placed };
}

function edge({ x, y, level, lead, predicate, isSubject }) {
  const isRight = x > level;
  const end = isRight ? x - HALF : x + HALF;
  const words = shortened(predicate, 18);
  return svg("g.edge",
    svg("title", predicate),
    svg("path", { d: `${lead}H${end}` }),
    svg("text", { x: (level + end) / 2, y: y - 10 }, isSubject === isRight ? `${words} →` : `← ${words}`));
}
