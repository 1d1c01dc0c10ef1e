// The fields of a goal, for a run and for a monitor.

import { h } from "./dom.js";
import { checkbox, field, folded, input, linesOf, money, select, textarea } from "./forms.js";
import { note, problem } from "./messages.js";
import { capitalised, dollars } from "./words.js";

const LISTS = ["criteria", "sources", "constraints", "include_domains", "exclude_domains"];
const TEXTS = ["question", "depth", "since", "until", "persona", "model", "collection", "max_time"];
const NUMBERS = ["budget", "max_sources"];
const SWITCHES = ["review_plan", "no_memory", "recall_private", "share_private"];
const DEPTHS = [
  ["quick", "Quick: a short answer"],
  ["standard", "Standard: a full report"],
  ["deep", "Deep: several researchers"],
];

/** What is left empty is null, which the API reads as its default. */
export function readGoal(data) {
  return Object.fromEntries([
    ...LISTS.map((name) => [name, linesOf(data.get(name))]),
    ...TEXTS.map((name) => [name, data.get(name).trim() || null]),
    ...NUMBERS.map((name) => [name, data.get(name) ? Number(data.get(name)) : null]),
    ...SWITCHES.map((name) => [name, data.has(name)]),
    ["search", data.getAll("search")],
  ]);
}

export function modelNote(choices) {
  if (choices.problem) return problem(choices.problem, "note");
  const text = "Reports are made of quotes from the sources. Give the server a model's key to have them written.";
  return choices.model === "none" && note("No model is set up.", text);
}

export function mainFields(choices, goal, budgetLabel) {
  const ceiling = choices.max_budget_usd;
  return [
    field("Question", textarea("question", goal.question, {
      class: "question", rows: 3, required: true, "data-first": !goal.question,
      placeholder: "How well do heat pumps work in cold climates?",
    })),
    h("div.pair",
      field("Criteria", lines("criteria", goal), "What a good answer must cover, one to a line."),
      field("Sources", lines("sources", goal), sourcesHint(choices.folders))),
    h("div.pair",
      field("Depth", select("depth", DEPTHS, goal.depth ?? "standard")),
      field(budgetLabel, money("budget", goal.budget ?? choices.budget_usd, { max: ceiling }),
        `A cap, not a price.${ceiling === null ? "" : ` This server allows up to ${dollars(ceiling)}.`}`)),
  ];
}

export function furtherFields(choices, goal) {
  const text = (name, placeholder) => input(name, goal[name], { placeholder });
  const personas = [["", "None"], ...choices.personas.map((name) => [name, capitalised(name)])];
  const backends = new Set([...choices.search, ...(goal.search ?? [])]);
  return folded("More options",
    field("Constraints", lines("constraints", goal), "Rules that the research must keep, one to a line."),
    h("div.pair",
      field("Published since", text("since", "2024 or 2024-03-15")),
      field("Published until", text("until"))),
    h("div.pair",
      field("Only these domains", lines("include_domains", goal)),
      field("Never these domains", lines("exclude_domains", goal))),
    h("fieldset",
      h("legend", "Search with"),
      h("div.checks", [...backends].map((name) =>
        checkbox("search", name, goal.search?.includes(name), name))),
      h("p.hint", "With none ticked, the server chooses.")),
    h("div.pair",
      field("Persona", select("persona", personas, goal.persona?.name ?? goal.persona)),
      field("Model", text("model", choices.model))),
    h("div.pair",
      field("Most sources", input("max_sources", goal.max_sources, { type: "number", min: 1 })),
      field("Time limit", text("max_time", "20m"))),
    field("Memory collection", text("collection", "default")),
    checkbox("no_memory", "Do not use memory", goal.no_memory),
    checkbox("recall_private", "Also recall facts from private files", goal.recall_private),
    checkbox("share_private", "Let words from private files into web searches", goal.share_private));
}

const lines = (name, goal) => textarea(name, goal[name]?.join("\n"));

function sourcesHint(folders) {
  if (folders === null) return "URLs, files or folders, one to a line.";
  if (!folders.length) return "URLs, one to a line.";
  return `URLs, or paths under ${folders.join(", ")}, one to a line.`;
}
