// How the pages say that something is loading, empty, done or wrong.

import { fill, h, prose } from "./dom.js";
import { capitalised, withCode } from "./words.js";

// The API words its fixes for the command line. These have a control on the page.
const OWN_FIXES = [
  [/doggedly (show|status)\b/, ""],
  [/doggedly (list|runs)\b/, "Look for it under Runs."],
  [/^Resume it with \w+=/, "Start the server with the old value again, or choose Move to current providers."],
  [/doggedly resume\b/, "Choose Resume when that is mended."],
  [/doggedly budget\b/, "Choose Change budget."],
  [/doggedly memory search\b/, "Try searching memory for it."],
  [/doggedly monitor run\b/, "Choose Check now."],
  [/doggedly monitor (list|show)\b/, "Look for it under Monitors."],
  [/doggedly monitor edit\b/, "Choose another name, or edit that monitor."],
  [/--every\b/, "Give an interval or a cron line."],
  [/^Give --webhook\b/, "Give a webhook too."],
  [/^Give a text, or \{/, "Fill in at least one of the fields."],
  [/^Sign in with the server's/, "Ask whoever runs this server for it."],
];

const TONES = {
  good: ["finished", "met", "sent", "active", "corroborated", "new"],
  live: ["running", "baseline"],
  warn: ["paused", "partial", "needs review", "no evidence", "changed", "revised", "retrying",
    "disputed", "not met", "low confidence"],
  bad: ["failed", "declined", "contradicted", "withdrawn", "retracted", "retracted source"],
};

/** Takes a thrown error, or a `problem` from the API. */
export function problem(error, role = "alert") {
  const { cause, message, fix = "" } = error;
  const isOwnFault = error instanceof Error && !("status" in error);
  if (isOwnFault) reportError(error);
  const advice = OWN_FIXES.find(([pattern]) => pattern.test(fix))?.[1] ?? fix;
  return h("div.note.bad", { role },
    prose("strong", withCode(String(cause ?? message))), " ", withCode(advice));
}

export function note(title, text, tone = "plain") {
  return prose(`div.note.${tone}`, title && [h("strong", title), " "], withCode(text));
}

export function badge(word) {
  const tone = Object.keys(TONES).find((name) => TONES[name].includes(word)) ?? "plain";
  return h(`span.badge.${tone}`, capitalised(word));
}

export const loading = () => h("p.loading", { role: "status" }, "Loading…");

export function empty(title, text, action) {
  return h("div.empty", h("h2", title), h("p", text), action);
}

let fading;

export function toast(text) {
  const place = fill(document.getElementById("toast"), h("p", text));
  clearTimeout(fading);
  fading = setTimeout(() => fill(place), 5000);
}

const latest = new WeakMap();

/** Fills the element with what `draw` brings, unless a later call has overtaken it. */
export async function load(element, draw) {
  const turn = Symbol();
  latest.set(element, turn);
  if (!element.hasChildNodes()) fill(element, loading());
  element.ariaBusy = "true";
  const retry = h("button", { onclick: () => load(element, draw) }, "Try again");
  const content = await draw().catch((error) =>
    h("div.stack", problem(error), (!error.status || error.status >= 500) && h("p", retry)));
  if (latest.get(element) !== turn) return;
  element.ariaBusy = null;
  fill(element, content);
}
