import { details, h, pageHead } from "../parts/dom.js";
import { input, select } from "../parts/forms.js";
import { badge, empty, load } from "../parts/messages.js";
import { keepInAddress, runPath } from "../parts/navigation.js";
import { pagedList } from "../parts/paging.js";
import { capitalised, counted, dollars, moment } from "../parts/words.js";
import { stateLabel } from "../run/state.js";

const STATES = ["running", "paused", "finished", "failed", "cancelled"];
const TYPING_PAUSE_MS = 200;

export async function runsPage({ query, signal }) {
  const results = h("div");
  const words = input("q", query.get("q"), {
    type: "search", placeholder: "Search the questions", "aria-label": "Search the questions",
  });
  const states = [["", "Any state"], ...STATES.map((state) => [state, capitalised(state)])];
  const state = select("state", states, query.get("state"), { "aria-label": "State" });

  function search() {
    if (signal.aborted) return;
    const filter = { q: words.value.trim(), state: state.value };
    keepInAddress(filter);
    const ifNone = filter.q || filter.state
      ? empty("No run matches", "Try fewer words, or another state.")
      : empty("No runs yet", "Each question that you ask is kept here, with its report.",
        h("a.button.primary", { href: "/" }, "Ask a question"));
    load(results, () => pagedList("/runs", filter, { list: h("ul.rows"), row: runRow, ifNone }));
  }

  let waiting;
  function searchSoon() {
    clearTimeout(waiting);
    waiting = setTimeout(search, TYPING_PAUSE_MS);
  }

  search();
  return h("div.medium.stack",
    pageHead("Runs", null, h("a.button.primary", { href: "/" }, "New question")),
    h("div.filters", { role: "search", oninput: searchSoon }, words, state),
    results);
}

export function runRow(run) {
  return h("li.row",
    h("div",
      h("a.row-title", { href: runPath(run.id), dir: "auto" }, run.question),
      details(moment(run.started_at), counted(run.sources, "source"), counted(run.facts, "fact"),
        dollars(run.usage.cost_usd))),
    badge(stateLabel(run)));
}
