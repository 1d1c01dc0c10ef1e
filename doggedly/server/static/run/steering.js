import { h } from "../parts/dom.js";
import { action, askFor, confirmThen, field, linesOf, money, textarea } from "../parts/forms.js";
import { toast } from "../parts/messages.js";
import { canMove, moveButton } from "../parts/moving.js";
import { dollars } from "../parts/words.js";
import { awaitsReview, isOpen } from "./state.js";

/** The buttons stay the same elements through every update, so none loses the focus. */
export function steeringBar(steer) {
  let run;
  const errors = h("div");
  const pause = action("Pause", errors, () => steer("POST", run.state === "paused" ? "resume" : "pause"));
  const move = moveButton(() => steer("POST", "resume?move=true"));
  const redirect = h("button", { onclick: () => askForDirection(steer) }, "Redirect");
  const budget = h("button", { onclick: () => askForBudget(steer, run) });
  const finish = action("Finish now", errors, async () => {
    await steer("POST", "finish");
    toast("The report is being written from what has been gathered.");
  });
  const cancel = h("button.quiet", { onclick: () => askToCancel(steer) }, "Cancel run");
  const element = h("div.stack",
    h("div.actions", { role: "group", "aria-label": "Steer the run" },
      pause, move, redirect, budget, finish, cancel),
    errors);

  function update(latest) {
    run = latest;
    const isOutOfMoney = run.state === "finished" && run.stop_reason === "budget";
    element.hidden = !isOpen(run) && !isOutOfMoney;
    redirect.hidden = finish.hidden = cancel.hidden = !isOpen(run);
    pause.hidden = !isOpen(run) || awaitsReview(run);
    move.hidden = !isOpen(run) || !canMove(run.problem);
    pause.textContent = run.state === "paused" ? "Resume" : "Pause";
    pause.classList.toggle("primary", run.state === "paused");
    budget.textContent = isOutOfMoney ? "Raise the budget and go on" : "Change budget";
  }

  return { element, update };
}

function askForDirection(steer) {
  async function submit(data) {
    const [ban, sources] = [linesOf(data.get("ban")), linesOf(data.get("sources"))];
    const { notices } = await steer("POST", "redirect", { text: data.get("text"), ban, sources });
    const said = notices.at(-1) ?? "";
    toast(said.startsWith("Ignored") ? said : "The run has the direction, and keeps its facts.");
  }

  askFor("Redirect the run", { label: "Send direction", submit },
    field("New direction", textarea("text", "", { rows: 3 }), "What to look at next, or what to leave."),
    field("Add sources", textarea("sources"), "One to a line."),
    field("Ban domains", textarea("ban"), "One to a line, such as example.com."));
}

function askForBudget(steer, run) {
  const submit = (data) => steer("PUT", "budget", { usd: Number(data.get("usd")) });
  askFor("Change the budget", { label: "Set budget", submit },
    field("New cap in dollars", money("usd", run.budget_usd, { required: true }),
      `For the whole run, which has spent ${dollars(run.usage.cost_usd)}.`));
}

function askToCancel(steer) {
  confirmThen("Cancel this run?",
    "Nothing more is paid for, and it cannot be resumed. What it has gathered is kept in a report made of quotes.",
    "Cancel the run", () => steer("POST", "cancel"));
}
