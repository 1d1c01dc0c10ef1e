// The fields of a goal, for a run and for a monitor, drawn from the options that the server lists.

import { h } from "./dom.js";
import { checkbox, field, folded, input, linesOf, money, select, textarea } from "./forms.js";
import { note, problem } from "./messages.js";
import { capitalised, dollars } from "./words.js";

// Every other option is folded away.
const COMMON = ["criteria", "sources", "depth", "budget", "review_plan"];
const DEPTHS = [
  ["quick", "Quick: a short answer"],
  ["standard", "Standard: a full report"],
  ["deep", "Deep: several researchers"],
];

/** What is left empty is null, which the API reads as its default. */
export function readGoal({ options }, data) {
  const read = ({ name, control }) => {
    if (control === "switch") return data.has(name);
    if (control === "lines") return data.getAll(name).flatMap(linesOf);
    const text = data.get(name)?.trim() || null;
    return text && ["integer", "number"].includes(control) ? Number(text) : text;
  };
  const question = { name: "question", control: "text" };
  return Object.fromEntries([question, ...options].map((option) => [option.name, read(option)]));
}

export function modelNote(choices) {
  if (choices.problem) return problem(choices.problem, "note");
  const text = "Reports are made of quotes from the sources. Give the server a model's key to have them written.";
  return choices.model === "none" && note("No model is set up.", text);
}

export function mainFields(choices, goal) {
  const common = COMMON.flatMap((name) => choices.options.filter((option) => option.name === name));
  return [
    field("Question", textarea("question", goal.question, {
      class: "question", rows: 3, required: true, "data-first": !goal.question,
      placeholder: "How well do heat pumps work in cold climates?",
    })),
    laidOut(common, choices, goal),
  ];
}

export function furtherFields(choices, goal) {
  const further = choices.options.filter(({ name }) => !COMMON.includes(name));
  return folded("More options", [...new Set(further.map(({ group }) => group))].map((title) =>
    h("fieldset.group", h("legend", title), laidOut(further.filter(({ group }) => group === title), choices, goal))));
}

function laidOut(options, choices, goal) {
  const isSwitch = ({ control }) => control === "switch";
  return h("div.pair", options.toSorted((a, b) => isSwitch(a) - isSwitch(b))
    .map((option) => ownField(option, choices, goal[option.name]) ?? plainField(option, goal[option.name])));
}

function plainField({ name, label, help, control, values, default: usual }, value) {
  if (control === "switch") return h("div.whole", checkbox(name, label, value), h("p.hint", help));
  if (control === "lines") return field(label, textarea(name, value?.join("\n")), `${help} One to a line.`);
  if (control === "choice") {
    const offered = values.map((each) => [each, capitalised(each)]);
    return field(label, select(name, usual ? offered : [["", "None"], ...offered], value ?? usual), help);
  }
  const kind = control === "text" ? {} : { type: "number", step: control === "number" && "any" };
  return field(label, input(name, value, { placeholder: usual, ...kind }), help);
}

/** Draws the few options that show this server's limits, or read better in words of their own. */
function ownField(option, choices, value) {
  const { name, label } = option;
  switch (name) {
    case "sources":
      return plainField({ ...option, help: sourcesHint(choices.folders) }, value);
    case "depth":
      return field(label, select(name, DEPTHS, value ?? option.default));
    case "budget": {
      const max = choices.max_budget_usd;
      return field(label, money(name, value ?? choices.budget_usd, { max }),
        `A cap, not a price.${max === null ? "" : ` This server allows up to ${dollars(max)}.`}`);
    }
    case "model":
      return plainField({ ...option, default: choices.model }, value);
    case "persona":
      return plainField({ ...option, control: "choice", values: choices.personas, help: "A manner of working and writing." },
        value?.name ?? value);
    case "search":
      return h("fieldset.whole",
        h("legend", label),
        h("div.checks", [...new Set([...choices.search, ...(value ?? [])])].map((backend) =>
          checkbox(name, backend, value?.includes(backend), backend))),
        h("p.hint", "With none ticked, the server chooses."));
  }
}

function sourcesHint(folders) {
  if (folders === null) return "URLs, files or folders.";
  if (!folders.length) return "URLs.";
  return `URLs, or paths under ${folders.join(", ")}.`;
}
