// An entity in the middle, and its neighbours in two columns, which keeps their names apart.

import { h, svg, table } from "../parts/dom.js";
import { folded } from "../parts/forms.js";
import { shortened } from "../parts/words.js";

const MOST_NEIGHBOURS = 16;
const WIDTH = 840;
const ROW = 56;
const NODE = { width: 176, height: 34, letters: 22 };

export function neighbourhood(name, relations, addressOf) {
  const neighbours = neighboursOf(name, relations);
  const drawn = neighbours.slice(0, MOST_NEIGHBOURS);
  const columns = [0, 1].map((side) => drawn.filter((_, at) => at % 2 !== side));
  const height = (columns[1].length + 0.6) * ROW;
  const centre = { x: WIDTH / 2, y: height / 2 };
  const placed = columns.flatMap((column, side) => column.map((neighbour, at) => ({
    ...neighbour,
    x: side ? WIDTH - NODE.width / 2 - 4 : NODE.width / 2 + 4,
    y: centre.y + (at - (column.length - 1) / 2) * ROW,
  })));
  const picture = svg("svg.graph", { viewBox: `0 0 ${WIDTH} ${height}`, role: "group", "aria-label": `Neighbours of ${name}` },
    placed.map((neighbour) => edge(centre, neighbour)),
    svg("g.centre", node({ name, ...centre })),
    placed.map((each) => svg("a", { href: addressOf(each.name), "aria-label": each.name }, node(each))));
  const frame = h("div.card.scrolls", picture);
  // On a phone the picture is wider than the screen.
  requestAnimationFrame(() => (frame.scrollLeft = (frame.scrollWidth - frame.clientWidth) / 2));
  const link = (entity) => h("a", { href: addressOf(entity) }, entity);
  return [
    frame,
    drawn.length < neighbours.length && h("p.hint", `The ${drawn.length} closest of ${neighbours.length} neighbours.`),
    folded("All relations", table(["Subject", "Relation", "Object"],
      relations.map(({ subject, predicate, object }) => [link(subject), predicate, link(object)]))),
  ];
}

/** Those with the most relations first. */
function neighboursOf(name, relations) {
  // The API joins spellings, so the entity is the end whose words are most like its name.
  const wordsOf = (text) => text.toLowerCase().match(/[\p{L}\p{N}]{1,4}(?<![\p{L}\p{N}]{5})/gu) ?? [];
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

function edge(centre, { x, y, predicate, isSubject }) {
  const way = Math.sign(x - centre.x);
  const [start, end] = [centre.x + (way * NODE.width) / 2, x - (way * NODE.width) / 2];
  const [bend, level] = [start + way * 20, start + way * 40];
  const words = shortened(predicate, 16);
  const label = isSubject === way > 0 ? `${words} →` : `← ${words}`;
  return svg("g.edge",
    svg("title", predicate),
    svg("path", { d: `M${start} ${centre.y}C${bend} ${centre.y} ${bend} ${y} ${level} ${y}H${end}` }),
    svg("text", { x: (level + end) / 2, y: y - 10 }, label));
}
