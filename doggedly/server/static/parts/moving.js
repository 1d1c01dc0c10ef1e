import { h } from "./dom.js";
import { confirmThen } from "./forms.js";

/** For a run or monitor whose own providers the server cannot reach. */
export function moveButton(move) {
  const ask = () => confirmThen("Move to the current providers?",
    "All that it has read, private files included, will go to the models that are set now.",
    "Move and resume", move);
  return h("button", { onclick: ask }, "Move to current providers");
}

export const canMove = (problem) => Boolean(problem?.fix.includes("--move"));
