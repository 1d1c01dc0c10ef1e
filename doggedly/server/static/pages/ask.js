import { get, starter } from "../parts/api.js";
import { h, pageHead } from "../parts/dom.js";
import { form } from "../parts/forms.js";
import { furtherFields, mainFields, modelNote, readGoal } from "../parts/goal-fields.js";
import { go, runPath } from "../parts/navigation.js";
import { keep, recall } from "../parts/storage.js";
import { runRow } from "./runs.js";

export async function askPage() {
  const [choices, recent] = await Promise.all([get("/choices"), get("/runs", { limit: 3 })]);
  const draft = recall("draft") ?? {};
  const start = starter("/runs");

  async function submit(data) {
    const run = await start(readGoal(choices, data));
    keep("draft", null);
    go(runPath(run.id));
  }

  const asking = form({ label: "Start research", submit },
    mainFields(choices, draft),
    furtherFields(choices, draft));
  asking.addEventListener("input", () => keep("draft", readGoal(choices, new FormData(asking))));

  return h("div.narrow.stack",
    pageHead("What do you want to find out?",
      "Doggedly reads the sources, keeps to your budget, and puts a quote behind every sentence."),
    modelNote(choices),
    h("div.card", asking),
    recent.items.length > 0 &&
      h("section.apart", h("h2.label", "Recent runs"), h("ul.rows", recent.items.map(runRow))));
}
